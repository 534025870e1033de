import { Client, DatabaseError, TypeOverrides, types, type QueryConfig, type QueryResult } from 'pg';
import { from as copyFrom } from 'pg-copy-streams';
import { codeOf, messageOf } from '#platform/errors';
import { onAbort } from '#platform/waiting';
import type { Complain, OnWait } from '../database';
import { LockWatch } from './lock-watch';

// Lost connections, shutdowns, exhausted slots, deadlocks, lock timeouts and an idle timeout.
const PASSING_STATES = /^(08|57P|53300|40|55P03|25P03)/;
// Bad data, constraints, a trigger's RAISE, a value too large to index, and row security, which rules out COPY.
const COPY_REFUSALS = /^(2[23]|P0|54000|0A000)/;
const MISCONFIGURED = /SSL|SASL|certificate|password/i;

/** A client whose errors are fit for users. */
export class Connection {
  private readonly watch: Disposable;
  private locks?: LockWatch;

  private constructor(
    private readonly client: Client,
    private readonly complain: Complain,
    private readonly signal: AbortSignal,
  ) {
    // A connection that is lost while idle fails its next query.
    client.on('error', () => {});
    this.watch = onAbort(signal, () => client.connection.stream.destroy());
  }

  static async open(url: string, complain: Complain, signal: AbortSignal, onWait?: OnWait): Promise<Connection> {
    const parsers = new TypeOverrides();
    parsers.setTypeParser(types.builtins.INT8, Number);
    let client;
    try {
      client = new Client({ connectionString: url, connectionTimeoutMillis: 10_000, keepAlive: true, types: parsers });
    } catch (error) {
      throw complain(`${messageOf(error)}. In a password, write / as %2F, ? as %3F and # as %23.`);
    }
    const connection = new Connection(client, complain, signal);
    try {
      await client.connect();
      if (onWait) {
        const { rows } = await client.query<{ pid: number }>('SELECT pg_backend_pid() AS pid');
        connection.locks = new LockWatch(rows[0]!.pid, () => Connection.open(url, complain, signal), onWait);
      }
      return connection;
    } catch (error) {
      await connection.close();
      throw connection.explain(error);
    }
  }

  async query<T>(text: string, values?: unknown[]): Promise<T[]> {
    return (await this.run({ text, values })).rows as T[];
  }

  run(query: QueryConfig & { rowMode?: 'array'; queryMode?: 'extended' }): Promise<QueryResult> {
    const result = this.client.query(query).catch((error: unknown) => {
      throw this.explain(error);
    });
    return this.locks?.during(result) ?? result;
  }

  /** Gives the number of rows taken, or what the server said against one of them, which fails the transaction. */
  copy(target: string, lines: string[]): Promise<number | Error> {
    const copied = new Promise<number | Error>((resolve, reject) => {
      const stream = this.client.query(copyFrom(`COPY ${target} FROM STDIN`));
      stream.on('finish', () => resolve(stream.rowCount));
      stream.on('error', (error) => {
        (COPY_REFUSALS.test(String(codeOf(error))) ? resolve : reject)(this.explain(error));
      });
      stream.end(`${lines.join('\n')}\n`);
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
    const passing =
      error instanceof DatabaseError ? PASSING_STATES.test(error.code ?? '') : !MISCONFIGURED.test(message);
    return this.complain(passing ? `the database is out of reach: ${message}.` : `${message}.`, passing);
  }
}
