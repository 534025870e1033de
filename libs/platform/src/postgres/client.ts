import { Client, TypeOverrides, types, type ClientConfig, type PoolConfig } from 'pg';
import { messageOf, UnavailableError } from '../errors';
import { isLoginRefusal, isPassing, offersNoTls } from '../library-errors';
import { requireChannelBinding } from './channel-binding';
import { tlsOptions, tlsTries } from './tls';
import type { PostgresServer, PostgresUrl } from './url';

const CONNECT_TIMEOUT_MS = 10_000;
// Counts and times in milliseconds are bigints in SQL, and fit a number.
const PARSERS = new TypeOverrides();
PARSERS.setTypeParser(types.builtins.INT8, Number);

/** For each `target_session_attrs`, what must be true of a server. */
const SUITABLE = {
  'read-write': "current_setting('transaction_read_only') = 'off'",
  'read-only': "current_setting('transaction_read_only') = 'on'",
  primary: 'NOT pg_is_in_recovery()',
  standby: 'pg_is_in_recovery()',
};
type Role = keyof typeof SUITABLE | 'any';

export interface ClientOptions {
  url: PostgresUrl;
  /** How the connection is named to the server, unless the URL says. */
  application?: string;
  /** They are set once connected, because a pooler refuses all but a few in the first message. */
  settings?: Record<string, string>;
}

/** The options with which a `pg.Pool` makes such clients. */
export function poolOptions(options: ClientOptions): ClientOptions & PoolConfig {
  const connectionTimeoutMillis = Math.max(CONNECT_TIMEOUT_MS, connectTimeoutMs(options.url));
  // A pool hands its options to each client, which its types leave out.
  return { ...options, Client: PostgresClient as unknown as PoolConfig['Client'], connectionTimeoutMillis };
}

/** A client that connects as psql does: to each of the URL's servers in turn, with TLS or without as its mode allows. */
export class PostgresClient extends Client {
  private closed = false;

  constructor(private readonly options: ClientOptions) {
    super({ ssl: false, sslnegotiation: 'postgres', password: options.url.password });
  }

  /** @throws UnavailableError if a server may yet come up. */
  override connect(): Promise<this>;
  override connect(callback: (error: Error) => void): void;
  override connect(callback?: (error: Error, client?: this) => void): Promise<this> | void {
    const connected = this.tryServers().then(() => this);
    if (!callback) return connected;
    connected.then(() => callback(null as never, this), callback);
  }

  /** Cuts the connection at once, even while it is being made. */
  destroy(): void {
    this.closed = true;
    this.connection.stream.destroy();
  }

  /**
   * A lost connection fails its queries. It is also an event, which ends the process if nobody hears it: a pool lends
   * clients out unheard, and BullMQ listens to its own neither at their start nor at their end.
   */
  override emit(event: string | symbol, ...args: unknown[]): boolean {
    return this.listenerCount(event) > 0 && super.emit(event, ...args);
  }

  private async tryServers(): Promise<void> {
    const { url } = this.options;
    const { target_session_attrs: wanted = 'any' } = url;
    const roles: Role[] = wanted === 'prefer-standby' ? ['standby', 'any'] : [wanted];
    const failures: unknown[] = [];
    for (const role of roles) {
      for (const server of url.servers) {
        for (const secure of tlsTries(url, server)) {
          try {
            return await this.tryServer(server, secure, role);
          } catch (error) {
            this.connection.stream.destroy();
            failures.push(error);
            if (this.closed || !isLoginRefusal(error)) break;
          }
        }
        // A server that turns us away has the last word. Only one that is out of reach is passed over.
        if (this.closed || !isPassing(failures.at(-1))) throw summary(failures);
      }
    }
    throw summary(failures);
  }

  private async tryServer(server: PostgresServer, secure: boolean, role: Role): Promise<void> {
    const { url, settings = {} } = this.options;
    this.startOver(driverConfig(this.options, server, secure));
    const checkBinding = url.channel_binding === 'require' ? requireChannelBinding(this.connection) : undefined;
    const ms = connectTimeoutMs(url);
    const timer = setTimeout(() => {
      this.connection.stream.destroy(new UnavailableError(`${server.address} did not answer in ${ms / 1000} s`));
    }, ms);
    try {
      await super.connect();
      checkBinding?.();
      if (role !== 'any') {
        const { rows } = await this.query<{ suits: boolean }>(`SELECT ${SUITABLE[role]} AS suits`);
        if (!rows[0]!.suits) throw new UnavailableError(`${server.address} is not a ${role} server`);
      }
      const statements = Object.entries(settings).map(([name, it]) => `SET ${name} = ${this.escapeLiteral(it)}`);
      if (statements.length > 0) await this.query(statements.join(';'));
    } finally {
      clearTimeout(timer);
    }
  }

  /** A pg client can connect only once, and a pool keeps the one that it made. So this one takes on a new one's state. */
  private startOver(config: ClientConfig): void {
    this.connection.removeAllListeners().on('error', () => {});
    // The listeners stay, and the password is no enumerable field.
    const state = Object.entries(new Client(config)).filter(([name]) => !name.startsWith('_events'));
    Object.assign(this, Object.fromEntries(state), { password: config.password ?? null });
  }
}

function driverConfig({ url, application }: ClientOptions, server: PostgresServer, secure: boolean): ClientConfig {
  return {
    host: server.address,
    port: server.port,
    user: url.user,
    password: url.password,
    database: url.dbname ?? url.user,
    options: url.options,
    application_name: url.application_name ?? application,
    ssl: secure && tlsOptions(url, server),
    sslnegotiation: (secure && url.sslnegotiation) || 'postgres',
    enableChannelBinding: secure && url.channel_binding !== 'disable',
    keepAlive: true,
    // The system's default would wait two hours on a database host that has vanished.
    keepAliveInitialDelayMillis: 10_000,
    types: PARSERS,
  };
}

function connectTimeoutMs({ connect_timeout: seconds }: PostgresUrl): number {
  return Number(seconds) > 0 ? Number(seconds) * 1000 : CONNECT_TIMEOUT_MS;
}

/** One error for all the tries. That a server has no TLS is worth saying only if it was the end of them. */
function summary(failures: unknown[]): Error {
  const cause = failures.at(-1);
  const reasons = failures.filter((failure) => failure === cause || !offersNoTls(failure)).map(messageOf);
  const Kind = isPassing(cause) ? UnavailableError : Error;
  return new Kind([...new Set(reasons)].join('; '), { cause });
}
