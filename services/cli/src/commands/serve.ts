import { Command } from 'commander';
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
  const stopped = new Promise((stop) => {
    // A parent that holds an IPC channel, as `rowcall/testing` does, takes the server with it when it dies.
    for (const event of ['SIGINT', 'SIGTERM', 'disconnect']) process.once(event, stop);
  });
  const { startServices } = await import('../connecting/services.js');
  const { ConsoleModule } = await import('../../../console/src/console.module.js');
  // Only a scheduler knows where all that the console needs is.
  const extras = config.services.includes('scheduler') ? [ConsoleModule] : [];
  const { address, httpUrl, close } = await startServices(config, extras);
  console.log(`rowcall is listening on ${address} (${config.services.join(', ')})${httpUrl ? ` and ${httpUrl}` : ''}`);
  await stopped;
  await close();
}
