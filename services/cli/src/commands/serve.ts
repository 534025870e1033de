import { Command, InvalidArgumentError } from 'commander';
import { statSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { resolve } from 'node:path';
import { DEFAULT_THREADS, SERVICES, type Config, type ServiceName } from '#platform/config';
import { InvalidError } from '#platform/errors';
import { addStoreFlags, storeLocation } from '../connecting/store-flags';
import { chosen, commaList, setting, wholeNumber } from '../flags';

interface ServeFlags {
  host: string;
  port: number;
  files?: string;
  only?: ServiceName[];
  executor?: string;
  batchProcessor?: string[];
  maxPartitions: number;
  threads: number;
  logLevel: string;
}

export function serveCommand(): Command {
  return addStoreFlags(new Command('serve'))
    .summary('run the services')
    .description('Runs the scheduler, the executor and the batch-processor on one gRPC port, or some of them.')
    .addOption(setting('--host <address>', 'the address to listen on').default('127.0.0.1'))
    .addOption(
      setting('--port <n>', 'the gRPC port; 0 picks a free one').default(4386).argParser(wholeNumber(0, 65_535)),
    )
    .addOption(setting('--files <dir>', 'the only folder in which jobs may read and write files'))
    .addOption(setting('--only <services>', `run only some of ${SERVICES.join(', ')}`).argParser(serviceList))
    .addOption(setting('--executor <host:port>', 'where the executor is, if not here'))
    .addOption(
      setting('--batch-processor <host:port,...>', 'where the batch-processors are, if not here').argParser(commaList),
    )
    .addOption(
      setting('--max-partitions <n>', 'partitions that this executor works on at once')
        .default(64)
        .argParser(wholeNumber(1)),
    )
    .addOption(
      setting('--threads <n>', 'worker threads of this batch-processor')
        .default(DEFAULT_THREADS)
        .argParser(wholeNumber(1, 256)),
    )
    .addOption(
      setting('--log-level <level>', 'what to log on stderr')
        .default('info')
        .choices(['info', 'warn', 'error', 'silent']),
    )
    .action(serve);
}

async function serve(flags: ServeFlags, command: Command): Promise<void> {
  const config = configOf(flags, command);
  const stopped = new Promise((stop) => {
    // A parent that holds an IPC channel, as `rowcall/testing` does, takes the server with it when it dies.
    for (const event of ['SIGINT', 'SIGTERM', 'disconnect']) process.once(event, stop);
  });
  const { startServices } = await import('../connecting/services.js');
  const application = await startServices(config);
  console.log(`rowcall is listening on ${application.address} (${config.services.join(', ')})`);
  await stopped;
  await application.close();
}

function configOf(flags: ServeFlags, command: Command): Config {
  const { host, port, executor, batchProcessor, maxPartitions, threads, logLevel } = flags;
  const services = flags.only ?? SERVICES;
  if (services.includes('scheduler') && !services.includes('executor') && !executor) {
    throw new InvalidError('A scheduler without an executor needs --executor.');
  }
  if (services.includes('executor') && !services.includes('batch-processor') && !batchProcessor) {
    throw new InvalidError('An executor without a batch-processor needs --batch-processor.');
  }
  const files = flags.files === undefined ? undefined : resolve(flags.files);
  if (files && !statSync(files, { throwIfNoEntry: false })?.isDirectory()) {
    throw new InvalidError(`--files: ${files} is not a folder.`);
  }
  return {
    services,
    store: storeLocation(command, chosen(command, ['data', 'database'])),
    listen: `${isIPv6(host) ? `[${host}]` : host}:${port}`,
    owner: '',
    files,
    executor,
    batchProcessors: batchProcessor,
    maxPartitions,
    threads,
    logLevel,
  };
}

function serviceList(text: string): ServiceName[] {
  const names = commaList(text);
  const services = SERVICES.filter((service) => names.includes(service));
  if (services.length < new Set(names).size) throw new InvalidArgumentError(`The services are ${SERVICES.join(', ')}.`);
  return services;
}
