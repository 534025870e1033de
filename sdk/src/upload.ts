import { stringify } from 'lossless-json';
import { createReadStream } from 'node:fs';
import { resolve } from 'node:path';
import { types } from 'node:util';
import type { Connection } from './connection';
import { invalid } from './errors';
import type { Dataset, UploadRequest } from './generated/rowcall/v1/dataset';
import { Input } from './generated/rowcall/v1/job';
import { toJob } from './job-spec';
import { checkOptions } from './options';

/** A path on this machine, a file's bytes (such as a stream), or one object for each row. */
export type InputSource = string | Uint8Array | Iterable<object> | AsyncIterable<object> | ReadableStream<string>;

export interface UploadOptions {
  /** Part of a run's identity, and a hint to the format. Default: the path, or "upload" for anything else. */
  name?: string;
  /** How to read it, as in a job's `input`. */
  settings?: Partial<Input>;
  signal?: AbortSignal;
}

type Items = Iterable<unknown> | AsyncIterable<unknown>;

const CHUNK_BYTES = 256 << 10;

export async function upload(connection: Connection, source: InputSource, options: UploadOptions): Promise<Dataset> {
  checkOptions(options, ['name', 'settings', 'signal']);
  const { signal } = options;
  const name = options.name ?? (typeof source === 'string' ? resolve(source) : 'upload');
  const { input } = toJob({ input: options.settings });
  const settings = Input.create({ ...input, file: undefined, text: undefined, dataset: undefined });
  const send = async (items: Items): Promise<Dataset> =>
    (await connection.datasets.upload(requestsOf(name, settings, items), { signal })).dataset!;

  // Only what can be read again can be sent again.
  if (typeof source === 'string') return connection.call(() => send(readFile(source)), signal);
  if (source instanceof Uint8Array) return connection.call(() => send([source]), signal);
  return Array.isArray(source) ? connection.call(() => send(source), signal) : send(source);
}

async function* requestsOf(name: string, settings: Input, items: Items): AsyncGenerator<UploadRequest> {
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
  const streamed = isStream(items);
  for await (const item of items) {
    const bytes = streamed && typeof item === 'string' ? Buffer.from(item) : bytesOf(item);
    gathered.push(bytes);
    size += bytes.length;
    if (size - sent >= CHUNK_BYTES) yield* flush();
  }
  yield* flush();
  yield { close: { size } };
}

/** A stream's strings are pieces of one text. Those of an array or of readline have lost their line ends. */
function isStream(items: Items): boolean {
  return items instanceof ReadableStream || ('readableObjectMode' in items && !items.readableObjectMode);
}

function bytesOf(item: unknown): Uint8Array {
  if (ArrayBuffer.isView(item)) return new Uint8Array(item.buffer, item.byteOffset, item.byteLength);
  if (typeof item === 'string') {
    throw invalid('Strings are not rows. Give an object for each row, or a whole file as a Buffer or a byte stream.');
  }
  if (typeof item !== 'object' || item === null || Array.isArray(item) || Object.keys(item).length === 0) {
    throw invalid('Each row must be an object with a key for each column.');
  }
  return Buffer.from(`${stringify(item, asProtobufJson)}\n`);
}

/** JSON has no way to write these, so they take the spellings that protobuf gives them. */
function asProtobufJson(key: string, value: unknown): unknown {
  if (ArrayBuffer.isView(value))
    return Buffer.from(value.buffer, value.byteOffset, value.byteLength).toString('base64');
  if (typeof value === 'object' && value !== null) refuseLossInJson(key, value);
  return typeof value === 'number' && !Number.isFinite(value) ? String(value) : value;
}

/** JSON would turn an invalid Date into null, and the likes of a Map or a Set into `{}`. */
function refuseLossInJson(key: string, value: object): void {
  if (types.isDate(value) && Number.isNaN(value.getTime())) throw invalid(`A row has an invalid Date at "${key}".`);
  const kind = Object.prototype.toString.call(value).slice('[object '.length, -1);
  if (kind === 'Object' || kind === 'Array' || 'toJSON' in value) return;
  throw invalid(`A row has a value of type ${kind} at "${key}". Make it a plain object or an array.`);
}

async function* readFile(path: string): AsyncGenerator<Buffer> {
  try {
    yield* createReadStream(path, { highWaterMark: CHUNK_BYTES });
  } catch (error) {
    const reason = /^\w+: ([^,]+)/.exec((error as Error).message)?.[1] ?? String(error);
    throw invalid(`Cannot read ${path}: ${reason}.`, { cause: error });
  }
}
