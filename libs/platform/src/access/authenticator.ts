import { Injectable } from '@nestjs/common';
import { DiscoveryService } from '@nestjs/core';
import { LRUCache } from 'lru-cache';
import { Status } from 'nice-grpc';
import { hash } from 'node:crypto';
import type { Socket } from 'node:net';
import { hostname } from 'node:os';
import type { User_Role } from '#contracts/user';
import { Config } from '../config';
import { Refusal } from '../errors';
import { Log } from '../log';
import { LoginThrottle } from './login-throttle';
import { isPassword, sameSecret } from './passwords';
import { isFromOwnUser } from './system-user';
import { Users } from './users';

export interface Caller {
  name: string;
  role: User_Role;
  /** Whether it is one of rowcall's own services. */
  inCluster?: boolean;
}

/** Tells who is behind an `authorization` header. */
@Injectable()
export class Authenticator {
  private readonly throttle = new LoginThrottle();
  /** Hashing a password is slow on purpose, and a client sends its password with every call. */
  private readonly verified = new LRUCache<string, true>({ max: 10_000 });
  /** The same wrong password again is no new guess, and must not hold up others at that address. */
  private readonly attempts = new LRUCache<string, Promise<boolean>>({ max: 10_000, ttl: 60_000 });
  private knownUsers?: Users;

  constructor(
    private readonly config: Config,
    private readonly discovery: DiscoveryService,
    private readonly log: Log,
  ) {}

  /** `socket` is the caller's connection, unless it has closed. @throws Refusal UNAUTHENTICATED */
  async authenticate(authorization: string | undefined, socket: Socket | undefined): Promise<Caller> {
    const { owner, clusterToken } = this.config;
    // Only the user who started a command can reach its socket.
    if (owner) return { name: `${process.env.USER ?? 'command'}@${hostname()}`, role: 'OPERATOR', inCluster: true };
    const [, scheme = '', credentials = ''] = /^(\w+) +(.*)$/.exec(authorization ?? '') ?? [];
    const bearer = scheme.toLowerCase() === 'bearer';
    if (bearer && sameSecret(credentials, clusterToken)) return { name: 'rowcall', role: 'OPERATOR', inCluster: true };

    const from = socket?.remoteAddress ?? '';
    let caller;
    if (bearer) caller = await this.byToken(credentials, from);
    else if (scheme.toLowerCase() === 'basic')
      caller = await this.byPassword(Buffer.from(credentials, 'base64').toString(), from, socket);
    else if (!authorization) caller = await this.byPassword('service:', from, socket);
    if (caller) return { name: caller.name, role: caller.role };

    if (!authorization) throw new Refusal(Status.UNAUTHENTICATED, 'This server needs a token, or a user and password.');
    this.log.info('login failed', { from });
    throw new Refusal(Status.UNAUTHENTICATED, 'The token, user or password is wrong.');
  }

  private async byToken(token: string, from: string): Promise<Caller | undefined> {
    const user = await this.users?.withToken(token);
    // A token cannot be guessed, so neither the right one nor any password need queue behind wrong ones.
    if (!user) await this.throttle.attempt(`tokens from ${from}`, async () => false);
    return user ?? undefined;
  }

  private async byPassword(pair: string, from: string, socket: Socket | undefined): Promise<Caller | undefined> {
    const [, name = '', password = ''] = /^([^:]*):(.*)$/s.exec(pair) ?? [];
    const user = (await this.users?.find(name)) ?? undefined;
    if (password === '') {
      if (!this.config.loopbackOnly || user?.passwordHash !== '') return undefined;
      if (await isFromOwnUser(socket)) return user;
      throw new Refusal(
        Status.UNAUTHENTICATED,
        'This server needs a token, or a user and password, from anyone but its own system user. ' +
          'That user can make a token with "rowcall users token".',
      );
    }
    const key = hash('sha256', JSON.stringify([from, pair, user?.passwordHash]));
    if (this.verified.has(key)) return user;
    const attempt =
      this.attempts.get(key) ?? this.throttle.attempt(from, () => isPassword(password, user?.passwordHash ?? null));
    this.attempts.set(key, attempt);
    if (!(await attempt)) return undefined;
    this.verified.set(key, true);
    return user;
  }

  /** A batch-processor on its own has no store, and so knows no users. */
  private get users(): Users | undefined {
    return (this.knownUsers ??= this.discovery.getProviders().find(({ token }) => token === Users)?.instance);
  }
}
