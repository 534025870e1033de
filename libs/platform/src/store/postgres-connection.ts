import { InvalidError, messageOf, UnavailableError } from '../errors';
import { isPassing } from '../library-errors';
import { PostgresClient, type ClientOptions } from '../postgres/client';
import { parsePostgresUrl } from '../postgres/url';
import { pause, within } from '../timing';

const PROBE_MS = 1000;

/** The options of a connection to the cluster's database. */
export function storeConnection(url: string, purpose: string, settings: ClientOptions['settings'] = {}): ClientOptions {
  return {
    url: parsePostgresUrl(url),
    application: `rowcall ${purpose}`,
    // A process that freezes inside a transaction must not keep its locks.
    settings: { idle_in_transaction_session_timeout: '5s', ...settings },
  };
}

/** @throws UnavailableError if the database may yet come up, and InvalidError if it turns us away. */
export async function openingDatabase<T>(open: () => Promise<T>): Promise<T> {
  try {
    return await open();
  } catch (error) {
    const Kind = isPassing(error) ? UnavailableError : InvalidError;
    throw new Kind(`Cannot open the database: ${messageOf(error)}`, { cause: error });
  }
}

export function reachDatabase(url: string): Promise<void> {
  return openingDatabase(() => probe(storeConnection(url, 'probe')));
}

/** Resolves once the database has neither answered nor refused for so long. */
export async function fallsSilent(url: string, ms: number): Promise<void> {
  while (await reacts(url, ms)) await pause(PROBE_MS);
}

/** Whether the database answers or refuses a new connection within this time. */
export async function reacts(url: string, ms: number): Promise<boolean> {
  const connect = async (): Promise<void> => {
    const options = storeConnection(url, 'probe');
    // A probe that timed out before we do would pass for a refusal.
    await probe({ ...options, url: { ...options.url, connect_timeout: String(Math.ceil((2 * ms) / 1000)) } });
  };
  return Boolean(await within<unknown>(ms, Promise.allSettled([connect()]), false));
}

/** A pooler accepts connections by itself, but the query that makes the settings must reach the database. */
async function probe(options: ClientOptions): Promise<void> {
  const client = await new PostgresClient(options).connect();
  await client.end();
}
