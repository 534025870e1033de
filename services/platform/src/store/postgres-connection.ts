import { EventEmitter } from 'node:events';
import { Client } from 'pg';
import { codeOf, InvalidError, messageOf, UnavailableError } from '../errors';
import { pause, within } from '../timing';

const PROBE_MS = 1000;
// Lost connections, shutdowns, exhausted slots, deadlocks, a read-only standby, and our own idle timeout.
const PASSING_STATES = /^(08|57P|53300|40|25006|25P03)/;
const LOST_CONNECTION =
  /^(Connection terminated|Client has encountered|Client was closed|timeout exceeded|Query (read|runner)|Database connection provided by a query runner)/;

// A lost connection fails its queries. It is also an event, which ends the process if nobody hears it: a pool lends
// clients out unheard, and BullMQ makes its own, to which it listens neither at their start nor at their end.
Client.prototype.emit = function (this: Client, event: string, ...args: unknown[]): boolean {
  return this.listenerCount(event) > 0 && EventEmitter.prototype.emit.call(this, event, ...args);
};

/** Settings for every connection to the cluster's database. */
export const CONNECTION = {
  connectionTimeoutMillis: 10_000,
  keepAlive: true,
  // The system's default would wait two hours on a database host that has vanished.
  keepAliveInitialDelayMillis: 10_000,
  // A process that freezes inside a transaction must not keep its locks.
  idle_in_transaction_session_timeout: 5000,
};

export function isPassing(error: unknown): boolean {
  const code = String(codeOf(error));
  return PASSING_STATES.test(code) || /^E(?!RR_)[A-Z_]+$/.test(code) || LOST_CONNECTION.test(messageOf(error));
}

/** @throws UnavailableError if the database may yet come up, and InvalidError if it turns us away. */
export async function reachDatabase(url: string): Promise<void> {
  try {
    const client = new Client({ ...CONNECTION, connectionString: url });
    await client.connect();
    await client.end();
  } catch (error) {
    const Kind = isPassing(error) ? UnavailableError : InvalidError;
    throw new Kind(`Cannot open the database: ${messageOf(error)}`, { cause: error });
  }
}

/** Resolves once the database has neither answered nor refused for so long. Queries to such a one wait for ever. */
export async function fallsSilent(url: string, ms: number): Promise<void> {
  const reacts = async (): Promise<boolean> => {
    const client = new Client({ connectionString: url });
    // A pooler accepts connections by itself, so only a query tells.
    await client
      .connect()
      .then(() => client.query('SELECT 1'))
      .catch(() => {});
    await client.end();
    return true;
  };
  while (await within(ms, reacts(), false)) await pause(PROBE_MS);
}
