import { Injectable } from '@nestjs/common';
import { hash } from 'node:crypto';
import { Store } from '../store/store';
import { TokenRecord, UserRecord } from './schema';

export const USER_NAME = /^[\p{L}\p{N}._@-]{1,100}$/u;

/** Users and their tokens. Neither a password nor a token is stored, only its hash. */
@Injectable()
export class Users {
  constructor(private readonly store: Store) {}

  async find(name: string): Promise<UserRecord | null> {
    return USER_NAME.test(name) ? this.store.read((db) => db.findOneBy(UserRecord, { name })) : null;
  }

  async withToken(token: string): Promise<UserRecord | null> {
    const record = await this.store.read((db) => db.findOneBy(TokenRecord, { hash: hash('sha256', token) }));
    return record && this.find(record.userName);
  }
}
