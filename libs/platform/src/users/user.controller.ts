import type * as contract from '#contracts/user';
import { UserServiceDefinition } from '#contracts/user';
import { GrpcService } from '../grpc/grpc-service';
import type { Authenticated } from '../access/gate';
import { Users } from '../access/users';

@GrpcService(UserServiceDefinition)
export class UserController implements contract.UserServiceImplementation<Authenticated> {
  constructor(private readonly users: Users) {}

  async whoAmI(_: contract.WhoAmIRequest, { caller }: Authenticated) {
    return caller;
  }

  listUsers(request: contract.ListUsersRequest) {
    return this.users.list(request);
  }

  async createUser(request: contract.CreateUserRequest) {
    await this.users.create(request);
    return {};
  }

  async updateUser(request: contract.UpdateUserRequest) {
    await this.users.update(request);
    return {};
  }

  async deleteUser({ name }: contract.DeleteUserRequest) {
    await this.users.delete(name);
    return {};
  }

  createToken({ user }: contract.CreateTokenRequest) {
    return this.users.createToken(user);
  }

  async revokeToken({ id }: contract.RevokeTokenRequest) {
    await this.users.revokeToken(id);
    return {};
  }
}
