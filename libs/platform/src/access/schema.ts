import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { User_Role } from '#contracts/user';
import type { Schema } from '../store/schema';

@Entity('rowcall_users')
export class UserRecord {
  @PrimaryColumn() name!: string;
  @Column({ type: String }) role!: User_Role;
  /** Empty for the empty password, and null for none at all. */
  @Column({ type: String, nullable: true }) passwordHash!: string | null;
}

@Entity('rowcall_tokens')
export class TokenRecord {
  @PrimaryColumn() id!: string;
  @Column() userName!: string;
  @Column() hash!: string;
  @Column() createdAt!: number;
}

export const ACCESS_SCHEMA: Schema = {
  name: 'access',
  entities: [UserRecord, TokenRecord],
  migrations: {
    CreateAccess1798600000000: `
    CREATE TABLE rowcall_users (
      name text PRIMARY KEY,
      role text NOT NULL,
      password_hash text
    );
    CREATE TABLE rowcall_tokens (
      id text PRIMARY KEY,
      user_name text NOT NULL REFERENCES rowcall_users ON DELETE CASCADE,
      hash text NOT NULL UNIQUE,
      created_at bigint NOT NULL
    );
    INSERT INTO rowcall_users VALUES ('service', 'OPERATOR', '')`,
  },
};
