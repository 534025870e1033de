import { setTimeout as sleep } from 'node:timers/promises';
import type { S3, S3ServiceException } from '@aws-sdk/client-s3';
import { codeOf, InvalidError, messageOf, Refusal } from '#platform/errors';
import type { FileStat } from '../core/location';
import { proxiedHandler } from './proxied-handler';

export const SCHEME = 's3://';

const RETRY_DELAYS_MS = [50, 200, 500, 1000, 2000, 4000, 8000];
const BUSY_STATUSES = [408, 429, 500, 502, 503, 504];
const BUSY_NAMES = ['RequestTimeout', 'TimeoutError', 'InternalError', 'SlowDown'];
const NETWORK_CODES = ['ECONNRESET', 'ECONNREFUSED', 'EPIPE', 'ETIMEDOUT', 'EAI_AGAIN', 'EHOSTUNREACH', 'ENETUNREACH'];
/** For a connection through a proxy. */
const UNDICI_CODES = [
  'UND_ERR_SOCKET',
  'UND_ERR_PRX_CONN',
  'UND_ERR_RES_CONTENT_LENGTH_MISMATCH',
  'UND_ERR_CONNECT_TIMEOUT',
  'UND_ERR_HEADERS_TIMEOUT',
  'UND_ERR_BODY_TIMEOUT',
];
const PASSING_FAULTS = new Set<unknown>([...BUSY_STATUSES, ...BUSY_NAMES, ...NETWORK_CODES, ...UNDICI_CODES]);
const SILENCE_MS = 60_000;

let shared: Promise<S3> | undefined;

/** @throws InvalidError for a path that a store or a proxy could take for another. */
export function addressOf(path: string): { Bucket: string; Key: string } {
  const [, Bucket, Key = ''] = /^s3:\/\/(\w[\w.-]*)(?:\/(.*))?$/s.exec(path) ?? [];
  if (Bucket && !/(^|[/\\])\.\.?([/\\]|$)/.test(Key)) return { Bucket, Key };
  throw new InvalidError(`${path} must be written as s3://bucket/key, with no "." or ".." for a folder.`);
}

/** Runs `send` again after a lost connection or a busy store. It reads its answer's body too, so that is covered. */
export async function request<T>(action: 'read' | 'write', path: string, send: (client: S3) => Promise<T>): Promise<T> {
  const client = await (shared ??= connect());
  for (let attempt = 0; ; attempt++) {
    try {
      return await send(client);
    } catch (error) {
      if (error instanceof Refusal) throw error;
      const isPassing = [statusOf(error), (error as Error).name, codeOf(error)].some((it) => PASSING_FAULTS.has(it));
      const delay = isPassing && RETRY_DELAYS_MS[attempt];
      if (!delay) throw new InvalidError(`Cannot ${action} ${path}: ${reasonOf(error)}.`, { cause: error });
      await sleep(delay);
    }
  }
}

export function statusOf(error: unknown): number | undefined {
  return (error as Partial<S3ServiceException>).$metadata?.httpStatusCode;
}

/** For `catch`: answers with these statuses give undefined. */
export function ignoreStatus(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!statuses.includes(statusOf(error)!)) throw error;
  };
}

/** Undefined if there is no such object. */
export async function headOf(path: string) {
  const address = addressOf(path);
  const head =
    address.Key && (await request('read', path, (client) => client.headObject(address).catch(ignoreStatus(404))));
  if (!head) return undefined;
  const mtime = head.LastModified!;
  const stat: FileStat = { size: head.ContentLength!, mtime, mtimeMs: mtime.getTime(), ctimeMs: mtime.getTime() };
  return { stat, etag: head.ETag, metadata: head.Metadata };
}

async function connect(): Promise<S3> {
  // The warning is about the library's future releases, and this one is pinned.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  const { S3 } = await import('@aws-sdk/client-s3');
  const usual = new S3({ requestHandler: { connectionTimeout: 10_000, socketTimeout: SILENCE_MS } });
  const requestHandler = proxiedHandler(usual.config.requestHandler, SILENCE_MS);
  return new S3({
    // Other stores have no use for a region, and S3 redirects to the bucket's.
    region: await usual.config.region().catch(() => 'us-east-1'),
    followRegionRedirects: true,
    // Few other stores have a host name for each bucket, or take the newer checksums.
    forcePathStyle: Boolean(process.env.AWS_ENDPOINT_URL_S3 || process.env.AWS_ENDPOINT_URL),
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
    maxAttempts: 1,
    requestHandler,
    // Single sign-on would fetch its keys with a handler of its own.
    credentialDefaultProvider: (init: object) =>
      usual.config.credentialDefaultProvider({ ...init, clientConfig: { requestHandler } }),
  });
}

function reasonOf(error: unknown): string {
  const where = 'AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE';
  if ((error as Error).name === 'CredentialsProviderError') return `there are no AWS credentials. Set ${where}`;
  if ((error as Error).name === 'NoSuchBucket') return 'there is no such bucket. Check its name, and the endpoint';
  // An answer to HEAD has no body, and so no message.
  if (statusOf(error) === 403) return `access is denied. Check the bucket's policy and ${where}`;
  return messageOf(error).replace(/\.$/, '');
}
