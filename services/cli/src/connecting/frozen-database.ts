import type { Command } from 'commander';
import { UnavailableError } from '#platform/errors';
import { onAbort } from '#platform/waiting';
import { reportError } from '../exit-codes';
import { chosen } from '../flags';

/** Stopping commits what is in flight, which a frozen database would keep waiting for ever. */
export function giveUpOnFrozenDatabase(command: Command, stopping: AbortSignal): void {
  if (chosen(command, ['data', 'database', 'server']) !== 'database') return;
  onAbort(stopping, () => void exitOnSilence(command.opts()));
}

async function exitOnSilence({ database, json = false }: { database: string; json?: boolean }): Promise<void> {
  const { SHUTDOWN_GRACE_MS } = await import('#platform/store/store');
  const { fallsSilent } = await import('#platform/store/postgres-connection');
  await fallsSilent(database, SHUTDOWN_GRACE_MS);
  const message = `The database has not answered for ${SHUTDOWN_GRACE_MS / 1000} s. Calls that were not saved will be repeated.`;
  process.exit(reportError(new UnavailableError(message), json));
}
