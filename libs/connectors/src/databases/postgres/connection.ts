import type { QueryConfig, QueryResult } from 'pg';
import { from as copyFrom } from 'pg-copy-streams';
import { messageOf } from '#platform/errors';
import { isPassing, isRowRefusal } from '#platform/library-errors';
import { PostgresClient } from '#platform/postgres/client';
import { parsePostgresUrl } from '#platform/postgres/url';
import { onAbort } from '#platform/waiting';
import type { Complain, OpenOptions } from '../driver/database';
import type { Sql } from '../driver/sql';
import { lockKey, POSTGRES } from './dialect';
import { LockWatch } from './lock-watch';

// Tables that the search path finds stay in use. Otherwise a schema named rowcall is taken, if it has them or can.
const HAS_OWN_SCHEMA = `
  SELECT FROM pg_namespace space WHERE nspname = 'rowcall' AND to_regclass('rowcall_loads') IS NULL
    AND (has_schema_privilege(oid, 'CREATE')
      OR EXISTS (SELECT FROM pg_class WHERE relnamespace = space.oid AND relname = 'rowcall_loads'))`;
const SESSION = `SELECT pg_backend_pid() AS pid, EXISTS (${HAS_OWN_SCHEMA}) AS "hasOwnSchema"`;

/** A client whose errors are fit for users. */
export class Connection implements Sql {
  readonly dialect = POSTGRES;
  ownPrefix = '';
  private readonly watch: Disposable;
  private locks?: LockWatch;

  private constructor(
    private readonly client: PostgresClient,
    private readonly complain: Complain,
    private readonly signal: AbortSignal,
  ) {
    this.watch = onAbort(signal, () => client.destroy());
  }

  static async open(url: string, options: OpenOptions): Promise<Connection> {
    const { complain, signal, onWait } = options;
    let client;
    try {
      client = new PostgresClient({ url: parsePostgresUrl(url), application: 'rowcall' });
    } catch (error) {
      throw complain(`${messageOf(error)}.`);
    }
    const connection = new Connection(client, complain, signal);
    try {
      await client.connect();
      const { pid, hasOwnSchema } = (await client.query<{ pid: number; hasOwnSchema: boolean }>(SESSION)).rows[0]!;
      if (hasOwnSchema) connection.ownPrefix = 'rowcall.';
      if (onWait)
        connection.locks = new LockWatch(pid, () => Connection.open(url, { ...options, onWait: undefined }), onWait);
      return connection;
    } catch (error) {
      await connection.close();
      throw connection.explain(error);
    }
  }

  async query<T>(text: string, values?: unknown[]): Promise<T[]> {
    return (await this.run({ text, values })).rows as T[];
  }

  async execute(text: string, values?: unknown[]): Promise<number> {
    return (await this.run({ text, values })).rowCount ?? 0;
  }

  async deleteAll(from: string): Promise<void> {
    await this.query(`DELETE FROM ${from}`);
  }

  async insertNumbered(text: string, values: unknown[], column: string): Promise<number> {
    return (await this.query<{ n: number }>(`${text} RETURNING ${column} AS n`, values))[0]!.n;
  }

  async ensure(statements: string[]): Promise<void> {
    // Sent as one message, this transaction ends even if the sender freezes.
    await this.query([`SELECT pg_advisory_xact_lock(${lockKey('ensure')})`, ...statements].join(';'));
  }

  run(query: QueryConfig & { rowMode?: 'array'; queryMode?: 'extended' }): Promise<QueryResult> {
    const result = this.client.query(query).catch((error: unknown) => {
      throw this.explain(error);
    });
    return this.locks?.during(result) ?? result;
  }

  /** Feeds a COPY. Gives the rows taken, or what the server said against one of them, which fails the transaction. */
  copy(statements: string, lines: string[], encoding: 'utf8' | 'latin1' = 'utf8'): Promise<number | Error> {
    const copied = new Promise<number | Error>((resolve, reject) => {
      const stream = this.client.query(copyFrom(statements));
      stream.on('finish', () => resolve(stream.rowCount));
      stream.on('error', (error) => {
        (isRowRefusal(error) ? resolve : reject)(this.explain(error));
      });
      stream.end(`${lines.join('\n')}\n`, encoding);
    });
    return this.locks?.during(copied) ?? copied;
  }

  async close(): Promise<void> {
    await this.client.end();
    this.watch[Symbol.dispose]();
  }

  private explain(error: unknown): Error {
    if (this.signal.aborted) return this.signal.reason as Error;
    const message = messageOf(error);
    const passing = isPassing(error);
    return this.complain(passing ? `the database is out of reach: ${message}.` : `${message}.`, passing);
  }
}
