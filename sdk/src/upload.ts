import { stringify } from 'lossless-json';
import { Status } from 'nice-grpc';
import { createReadStream } from 'node:fs';
import { resolve } from 'node:path';
import type { Connection } from './connection';
import { BatchProcessorError } from './errors';
import type { Dataset, UploadRequest } from './generated/rowcall/v1/dataset';
import { Input } from './generated/rowcall/v1/job';

/** A path on this machine, a file's bytes (such as a stream), or one object for each row. */
export type InputSource = string | Uint8Array | Iterable<object | string> | AsyncIterable<object | string>;

export interface UploadOptions {
  /** Part of a run's identity, and a hint to the format. Default: the path, or "upload" for anything else. */
  name?: string;
  /** How to read it, as in a job's `input`. */
  settings?: Partial<Input>;
  signal?: AbortSignal;
}

const CHUNK_BYTES = 256 << 10;

export async function upload(connection: Connection, source: InputSource, options: UploadOptions): Promise<Dataset> {
  const { signal } = options;
  const name = options.name ?? (typeof source === 'string' ? resolve(source) : 'upload');
  const settings = Input.create({ ...options.settings, file: undefined, text: undefined, dataset: undefined });
  const send = async (items: AsyncIterable<object | string> | Iterable<object | string>): Promise<Dataset> =>
    (await connection.datasets.upload(requestsOf(name, settings, items), { signal })).dataset!;

  // Only what can be read again can be sent again.
  if (typeof source === 'string') return connection.call(() => send(readFile(source)), signal);
  if (source instanceof Uint8Array) return connection.call(() => send([source]), signal);
  return Array.isArray(source) ? connection.call(() => send(source), signal) : send(source);
}

async function* requestsOf(
  name: string,
  settings: Input,
  items: AsyncIterable<object | string> | Iterable<object | string>,
): AsyncGenerator<UploadRequest> {
  yield { open: { name, settings } };
  let size = 0;
  let gathered: Uint8Array[] = [];
  let sent = 0;
  function* flush(): Generator<UploadRequest> {
    const bytes = Buffer.concat(gathered);
    [gathered, sent] = [[], size];
    for (let start = 0; start < bytes.length; start += CHUNK_BYTES)
      yield { chunk: bytes.subarray(start, start + CHUNK_BYTES) };
  }
  for await (const item of items) {
    const bytes = bytesOf(item);
    gathered.push(bytes);
    size += bytes.length;
    if (size - sent >= CHUNK_BYTES) yield* flush();
  }
  yield* flush();
  yield { close: { size } };
}

function bytesOf(item: object | string): Uint8Array {
  if (typeof item === 'string') return Buffer.from(item);
  if (ArrayBuffer.isView(item)) return new Uint8Array(item.buffer, item.byteOffset, item.byteLength);
  if (Array.isArray(item) || Object.keys(item).length === 0) {
    throw new BatchProcessorError(Status.INVALID_ARGUMENT, 'Each row must be an object with a key for each column.');
  }
  return Buffer.from(`${stringify(item, asProtobufJson)}\n`);
}

/** JSON has no way to write these, so they take the spellings that protobuf gives them. */
function asProtobufJson(_key: string, value: unknown): unknown {
  if (ArrayBuffer.isView(value))
    return Buffer.from(value.buffer, value.byteOffset, value.byteLength).toString('base64');
  return typeof value === 'number' && !Number.isFinite(value) ? String(value) : value;
}

async function* readFile(path: string): AsyncGenerator<Buffer> {
  try {
    yield* createReadStream(path, { highWaterMark: CHUNK_BYTES });
  } catch (error) {
    const reason = /^\w+: ([^,]+)/.exec((error as Error).message)?.[1] ?? String(error);
    throw new BatchProcessorError(Status.INVALID_ARGUMENT, `Cannot read ${path}: ${reason}.`, { cause: error });
  }
}
