import { Status } from 'nice-grpc';
import { hash, randomBytes } from 'node:crypto';
import { type EntityManager, In, MoreThan } from 'typeorm';
import type * as contract from '#contracts/user';
import { UserServiceDefinition } from '#contracts/user';
import { hashPassword } from '../access/passwords';
import { TokenRecord, UserRecord } from '../access/schema';
import { InvalidError, NotFoundError, Refusal } from '../errors';
import { GrpcService } from '../grpc/grpc-service';
import type { Authenticated } from '../access/gate';
import { USER_NAME, Users } from '../access/users';
import { newId } from '../ids';
import { Store } from '../store/store';

@GrpcService(UserServiceDefinition)
export class UserController implements contract.UserServiceImplementation<Authenticated> {
  constructor(
    private readonly users: Users,
    private readonly store: Store,
  ) {}

  async whoAmI(_: contract.WhoAmIRequest, { caller }: Authenticated) {
    return caller;
  }

  listUsers({ pageSize, pageToken }: contract.ListUsersRequest) {
    const take = Math.min(pageSize || 1000, 1000);
    return this.store.read(async (db) => {
      const records = await db.find(UserRecord, { where: { name: MoreThan(pageToken) }, order: { name: 'ASC' }, take });
      const where = { userName: In(records.map(({ name }) => name)) };
      const tokens = await db.find(TokenRecord, { where, order: { createdAt: 'ASC' } });
      const users = records.map(({ name, role, passwordHash }) => ({
        name,
        role,
        hasPassword: Boolean(passwordHash),
        tokens: tokens
          .filter((it) => it.userName === name)
          .map(({ id, createdAt }) => ({ id, createdAt: new Date(createdAt) })),
      }));
      return { users, nextPageToken: users[take - 1]?.name ?? '' };
    });
  }

  async createUser({ name, role, password }: contract.CreateUserRequest) {
    if (!USER_NAME.test(name))
      throw new InvalidError("A user's name is up to 100 letters, digits and the marks . _ @ -");
    const passwordHash = password === undefined ? null : await hashPassword(password);
    await this.store.write(async (db) => {
      if (await db.existsBy(UserRecord, { name }))
        throw new Refusal(Status.ALREADY_EXISTS, `There is a user "${name}" already.`);
      await db.insert(UserRecord, { name, role: role === 'UNSPECIFIED' ? 'VIEWER' : role, passwordHash });
    });
    return {};
  }

  async updateUser({ name, role, password }: contract.UpdateUserRequest) {
    const changes = {
      ...(role !== 'UNSPECIFIED' && { role }),
      ...(password !== undefined && { passwordHash: await hashPassword(password) }),
    };
    if (Object.keys(changes).length === 0) throw new InvalidError('Give a role or a password to change.');
    await this.withUser(name, (db) => db.update(UserRecord, { name }, changes));
    return {};
  }

  async deleteUser({ name }: contract.DeleteUserRequest) {
    await this.withUser(name, (db) => db.delete(UserRecord, { name }));
    return {};
  }

  async createToken({ user: userName }: contract.CreateTokenRequest) {
    const [id, token] = [newId(), `rowcall_${randomBytes(32).toString('base64url')}`];
    const record = { id, userName, hash: hash('sha256', token), createdAt: this.store.now() };
    await this.withUser(userName, (db) => db.insert(TokenRecord, record));
    return { id, token };
  }

  async revokeToken({ id }: contract.RevokeTokenRequest) {
    const { affected } = await this.store.write((db) => db.delete(TokenRecord, { id }));
    if (!affected) throw new NotFoundError('There is no token with that id.');
    return {};
  }

  private async withUser(name: string, write: (db: EntityManager) => Promise<unknown>): Promise<void> {
    if (!(await this.users.find(name))) throw new NotFoundError(`There is no user "${name}".`);
    await this.store.write(write);
  }
}
