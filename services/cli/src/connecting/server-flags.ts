import { InvalidArgumentError, type Command, type Option } from 'commander';
import { randomBytes } from 'node:crypto';
import { statSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { resolve } from 'node:path';
import { createSecureContext } from 'node:tls';
import { DEFAULT_THREADS, SERVICES, type Config, type ServiceName } from '#platform/config';
import { InvalidError, messageOf } from '#platform/errors';
import { readText } from '#platform/files/read-text';
import { chosen, commaList, durationMs, isYes, repeated, setting, wholeNumber } from '../flags';
import { addStoreFlags, DEFAULT_RETENTION, retentionMs, storeLocation } from './store-flags';

const HTTP_PORT = 4387;

interface ServerFlags {
  host: string;
  port: number;
  httpPort?: number;
  files?: string;
  allowHandlers?: string;
  allowBucket?: string[];
  retention: string;
  logLevel: string;
  deactivate?: string;
  pauseRetries?: number;
  pauseTimeout?: number;
  only?: ServiceName[];
  scheduler?: string;
  executor?: string;
  batchProcessor?: string[];
  clusterTokenFile?: string;
  maxPartitions: number;
  threads: number;
  tlsCert?: string;
  tlsKey?: string;
  tlsCa?: string;
  behindTlsProxy?: string;
}

export function addServerFlags(command: Command): Command {
  const port = wholeNumber(0, 65_535);
  const groups: Record<string, Option[]> = {
    'Options:': [
      setting('--host <address>', 'the address to listen on').default('127.0.0.1'),
      setting('--port <n>', 'the gRPC port; 0 picks free ones').default(4386).argParser(port),
      setting('--http-port <n>', `the port for the console and /metrics (default: ${HTTP_PORT})`).argParser(port),
      setting('--files <dir>', 'the only folder in which jobs may read and write files'),
      setting(
        '--allow-handlers [yes]',
        'let jobs run the handlers under --files, with all rights of this server',
      ).preset('yes'),
      setting(
        '--allow-bucket <bucket/prefix>',
        'a place in S3 where jobs may read and write; may be repeated',
      ).argParser(repeated),
      setting('--retention <duration>', 'how long ended runs are kept').default(DEFAULT_RETENTION),
      setting('--log-level <level>', 'what to log on stderr')
        .default('info')
        .choices(['info', 'warn', 'error', 'silent']),
    ],
    'Defaults for requests:': [
      setting('--deactivate [yes]', "free a workflow node's rows once no other node needs them").preset('yes'),
      setting('--pause-retries <n>', 'with --pause-timeout: a run stops unless resumed within their product').argParser(
        wholeNumber(1),
      ),
      setting('--pause-timeout <duration>', 'see --pause-retries').argParser(durationMs),
    ],
    'Cluster:': [
      setting('--only <services>', `run only some of ${SERVICES.join(', ')}`).argParser(serviceList),
      setting('--scheduler <host:port>', 'where the scheduler is, if not here; only to invoke workflows for rows'),
      setting('--executor <host:port>', 'where the executor is, if not here'),
      setting('--batch-processor <host:port,...>', 'where the batch-processors are, if not here').argParser(commaList),
      setting(
        '--cluster-token-file <file>',
        'holds the secret that split services share; or set ROWCALL_CLUSTER_TOKEN',
      ),
      setting('--max-partitions <n>', 'partitions that this executor works on at once')
        .default(64)
        .argParser(wholeNumber(1)),
      setting('--threads <n>', 'worker threads of this batch-processor')
        .default(DEFAULT_THREADS)
        .argParser(wholeNumber(1, 256)),
    ],
    'TLS, which any address but loopback needs:': [
      setting('--tls-cert <file>', "this server's certificate"),
      setting('--tls-key <file>', 'its private key'),
      setting('--tls-ca <file>', "the roots that other servers' certificates are checked against"),
      setting('--behind-tls-proxy [yes]', 'speak plain text, because a mesh or proxy ends TLS').preset('yes'),
    ],
  };
  addStoreFlags(command);
  for (const [heading, options] of Object.entries(groups))
    for (const option of options) command.addOption(option.helpGroup(heading));
  return command;
}

export function serverConfig(command: Command): Config {
  const flags = command.opts<ServerFlags>();
  const { host, port, httpPort, maxPartitions, threads, logLevel } = flags;
  const files = flags.files === undefined ? undefined : resolve(flags.files);
  if (files && !statSync(files, { throwIfNoEntry: false })?.isDirectory()) {
    throw new InvalidError(`--files: ${files} is not a folder.`);
  }
  const allowHandlers = isYes(flags.allowHandlers);
  if (allowHandlers && !files) throw new InvalidError('--allow-handlers needs --files, the folder that holds them.');
  return {
    ...cluster(flags),
    ...exposure(flags),
    store: storeLocation(command, chosen(command, ['data', 'database'])),
    listen: `${isIPv6(host) ? `[${host}]` : host}:${port}`,
    http: { host, port: httpPort ?? (port === 0 ? 0 : HTTP_PORT), required: httpPort !== undefined },
    retentionMs: retentionMs(flags.retention),
    deactivate: isYes(flags.deactivate),
    pause: { retries: flags.pauseRetries, timeoutMs: flags.pauseTimeout },
    scheduler: flags.scheduler,
    owner: '',
    files,
    allowHandlers,
    buckets: flags.allowBucket?.flatMap(commaList),
    maxPartitions,
    threads,
    logLevel,
  };
}

function cluster({ only: services = [...SERVICES], executor, batchProcessor, clusterTokenFile }: ServerFlags) {
  if (services.includes('scheduler') && !services.includes('executor') && !executor) {
    throw new InvalidError('A scheduler without an executor needs --executor.');
  }
  if (services.includes('executor') && !services.includes('batch-processor') && !batchProcessor) {
    throw new InvalidError('An executor without a batch-processor needs --batch-processor.');
  }
  const token = clusterTokenFile ? readText(clusterTokenFile).trim() : process.env.ROWCALL_CLUSTER_TOKEN;
  if (!token && (services.length < SERVICES.length || executor || batchProcessor)) {
    throw new InvalidError('Services that run apart need a shared secret. Give each the same ROWCALL_CLUSTER_TOKEN.');
  }
  if (token && !/^[!-~]+$/.test(token))
    throw new InvalidError('The cluster token must be printable ASCII with no spaces.');
  return {
    services,
    executor,
    batchProcessors: batchProcessor,
    clusterToken: token || randomBytes(32).toString('hex'),
  };
}

function exposure({ host, tlsCert, tlsKey, tlsCa, behindTlsProxy }: ServerFlags): Pick<Config, 'tls' | 'loopbackOnly'> {
  const proxied = isYes(behindTlsProxy);
  const loopback = /^(localhost|127(\.\d+){3}|::1)$/.test(host);
  // A proxy forwards strangers to a loopback address too.
  const loopbackOnly = loopback && !proxied;
  if (!tlsCert && !tlsKey) {
    if (loopback || proxied) return { loopbackOnly };
    throw new InvalidError(`Listening on ${host} needs --tls-cert and --tls-key, or --behind-tls-proxy.`);
  }
  if (!tlsCert || !tlsKey) throw new InvalidError('Give both --tls-cert and --tls-key.');
  const tls = { cert: readText(tlsCert), key: readText(tlsKey), ca: tlsCa && readText(tlsCa) };
  try {
    createSecureContext(tls);
  } catch (error) {
    throw new InvalidError(`The certificate and key cannot be used: ${messageOf(error)}`);
  }
  return { tls, loopbackOnly };
}

function serviceList(text: string): ServiceName[] {
  const names = commaList(text);
  const services = SERVICES.filter((service) => names.includes(service));
  if (services.length < new Set(names).size) throw new InvalidArgumentError(`The services are ${SERVICES.join(', ')}.`);
  return services;
}
