import { availableParallelism } from 'node:os';
import type { MessagePort } from 'node:worker_threads';

export const SERVICES = ['scheduler', 'executor', 'batch-processor'] as const;
export type ServiceName = (typeof SERVICES)[number];

/** Each thread costs some 50 MB, and few services can take what four of them send. */
export const DEFAULT_THREADS = Math.min(availableParallelism(), 4);

export type StoreLocation = { data: string } | { database: string };

/** How one process runs. A class, so that it is its own injection token. */
export abstract class Config {
  abstract readonly services: readonly ServiceName[];
  abstract readonly store: StoreLocation;
  /** `host:port`, or `unix://path` for a command's private socket. */
  abstract readonly listen: string;
  /**
   * Empty on a server, which shares its work with every other server on the store. A command has a random owner:
   * it works only on runs that carry it, and nobody else touches those.
   */
  abstract readonly owner: string;
  /** The folder that jobs' paths may not leave. With none, a server reads and writes no files. */
  abstract readonly files?: string;
  /** Whether a server runs the handlers under `files`. A command runs its user's in any case. */
  abstract readonly allowHandlers?: boolean;
  /** The S3 buckets, each perhaps with a folder, that jobs' paths may not leave. With none, a server uses no S3. */
  abstract readonly buckets?: readonly string[];
  /** Set inside another program. It leads to the thread that holds the closures which its jobs call. */
  abstract readonly closures?: MessagePort;
  /** Where the other services are. Default: in this process. */
  abstract readonly scheduler?: string;
  abstract readonly executor?: string;
  abstract readonly batchProcessors?: readonly string[];
  /** What services show each other. */
  abstract readonly clusterToken: string;
  /** Whether only this machine can reach the server, which is what lets an empty password in. */
  abstract readonly loopbackOnly: boolean;
  /** PEM text. With it, every port and every connection to another server uses TLS. */
  abstract readonly tls?: { cert: string; key: string; ca?: string };
  /** Unless it is `required`, a port that is taken is no reason not to start. */
  abstract readonly http?: { host: string; port: number; required: boolean };
  /** How long ended runs are kept. With none, this process prunes nothing. */
  abstract readonly retentionMs?: number;
  /** For workflows that do not say. */
  abstract readonly deactivate?: boolean;
  /** For pauses that do not say: the run stops unless it is resumed within the product of the two. */
  abstract readonly pause?: { retries?: number; timeoutMs?: number };
  /** Partitions that this executor works on at once. */
  abstract readonly maxPartitions: number;
  /** Worker threads of this batch-processor. */
  abstract readonly threads: number;
  abstract readonly logLevel: string;
}
