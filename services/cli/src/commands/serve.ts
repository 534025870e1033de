import { Command } from 'commander';
import { once } from 'node:events';
import type { Config } from '#platform/config';
import { outlast } from '#platform/timing';
import { giveUpOnFrozenDatabase } from '../connecting/frozen-database';
import { addServerFlags, serverConfig } from '../connecting/server-flags';

export function serveCommand(): Command {
  return addServerFlags(new Command('serve'))
    .summary('run the services')
    .description(
      'Runs the scheduler, the executor and the batch-processor on one gRPC port, or some of them, and the console.',
    )
    .action(serve);
}

async function serve(_: unknown, command: Command): Promise<void> {
  const config = serverConfig(command);
  const stop = new AbortController();
  const stopped = once(stop.signal, 'abort');
  // A parent that holds an IPC channel takes the server with it when it dies.
  for (const event of ['SIGINT', 'SIGTERM', 'disconnect']) process.once(event, () => stop.abort());
  giveUpOnFrozenDatabase(command, stop.signal);
  await awaitDatabase(config, stop.signal);
  const { startServices } = await import('../connecting/services.js');
  const { ConsoleModule } = await import('../../../console/src/console.module.js');
  // Only a scheduler knows where all that the console needs is.
  const extras = config.services.includes('scheduler') ? [ConsoleModule] : [];
  const { address, httpUrl, close } = await startServices(config, extras);
  console.log(`rowcall is listening on ${address} (${config.services.join(', ')})${httpUrl ? ` and ${httpUrl}` : ''}`);
  await stopped;
  await close();
}

/** A server may start before its database does. */
async function awaitDatabase(config: Config, signal: AbortSignal): Promise<void> {
  const { store, services } = config;
  if ('data' in store || services.every((service) => service === 'batch-processor')) return;
  const [{ reachDatabase }, { Log }] = await Promise.all([
    import('#platform/store/postgres-connection'),
    import('#platform/log'),
  ]);
  const log = new Log(config);
  await outlast(() => reachDatabase(store.database), signal, {
    onOutage: (error) => log.failure('waiting for the database', error),
  });
}
