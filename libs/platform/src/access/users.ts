import { Injectable } from '@nestjs/common';
import { Status } from 'nice-grpc';
import { hash, randomBytes } from 'node:crypto';
import { In, MoreThan, type EntityManager } from 'typeorm';
import type * as contract from '#contracts/user';
import { InvalidError, NotFoundError, Refusal } from '../errors';
import { newId } from '../ids';
import { Store } from '../store/store';
import { hashPassword } from './passwords';
import { TokenRecord, UserRecord } from './schema';

const NAME = /^[\p{L}\p{N}._@-]{1,100}$/u;

/** Users and their tokens. Neither a password nor a token is stored, only its hash. */
@Injectable()
export class Users {
  constructor(private readonly store: Store) {}

  async find(name: string): Promise<UserRecord | null> {
    return NAME.test(name) ? this.store.read((db) => db.findOneBy(UserRecord, { name })) : null;
  }

  async withToken(token: string): Promise<UserRecord | null> {
    const record = await this.store.read((db) => db.findOneBy(TokenRecord, { hash: hash('sha256', token) }));
    return record && this.find(record.userName);
  }

  list({ pageSize, pageToken }: contract.ListUsersRequest): Promise<contract.ListUsersResponse> {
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

  async create({ name, role, password }: contract.CreateUserRequest): Promise<void> {
    if (!NAME.test(name)) throw new InvalidError("A user's name is up to 100 letters, digits and the marks . _ @ -");
    const passwordHash = password === undefined ? null : await hashPassword(password);
    await this.store.write(async (db) => {
      if (await db.existsBy(UserRecord, { name }))
        throw new Refusal(Status.ALREADY_EXISTS, `There is a user "${name}" already.`);
      await db.insert(UserRecord, { name, role: role === 'UNSPECIFIED' ? 'VIEWER' : role, passwordHash });
    });
  }

  async update({ name, role, password }: contract.UpdateUserRequest): Promise<void> {
    const changes = {
      ...(role !== 'UNSPECIFIED' && { role }),
      ...(password !== undefined && { passwordHash: await hashPassword(password) }),
    };
    if (Object.keys(changes).length === 0) throw new InvalidError('Give a role or a password to change.');
    await this.withUser(name, (db) => db.update(UserRecord, { name }, changes));
  }

  delete(name: string): Promise<void> {
    return this.withUser(name, (db) => db.delete(UserRecord, { name }));
  }

  async createToken(userName: string): Promise<contract.CreateTokenResponse> {
    const [id, token] = [newId(), `rowcall_${randomBytes(32).toString('base64url')}`];
    const record = { id, userName, hash: hash('sha256', token), createdAt: this.store.now() };
    await this.withUser(userName, (db) => db.insert(TokenRecord, record));
    return { id, token };
  }

  async revokeToken(id: string): Promise<void> {
    const { affected } = await this.store.write((db) => db.delete(TokenRecord, { id }));
    if (!affected) throw new NotFoundError('There is no token with that id.');
  }

  private async withUser(name: string, write: (db: EntityManager) => Promise<unknown>): Promise<void> {
    if (!(await this.find(name))) throw new NotFoundError(`There is no user "${name}".`);
    await this.store.write(write);
  }
}
