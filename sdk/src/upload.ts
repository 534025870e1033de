import { stringify } from 'lossless-json';
import { createReadStream, ReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { types } from 'node:util';
import type { Connection } from './connection';
import { invalid } from './errors';
import type { Dataset, UploadRequest, UploadRequest_Open } from './generated/rowcall/v1/dataset';
import { Input } from './generated/rowcall/v1/job';
import { toJob } from './job-spec';
import { checkOptions } from './options';

/** A path on this machine, a file's bytes (such as a stream), or one object for each row. */
type Content = string | Uint8Array | Iterable<object> | AsyncIterable<object> | ReadableStream<string>;

/** One file, or several with the same columns, which make one input in the order given. */
export type InputSource = Content | { files: (string | { name: string; content: Content })[] };

export interface UploadOptions {
  /** Part of a run's identity, and a hint to the format. Default: the path, or "upload" for anything else. */
  name?: string;
  /** How to read it, as in a job's `input`. */
  settings?: Partial<Input>;
  /** It is a rejects file for a redrive. `redrive` sets this itself. */
  corrections?: boolean;
  signal?: AbortSignal;
}

type Items = Iterable<unknown> | AsyncIterable<unknown>;

const CHUNK_BYTES = 256 << 10;

export async function upload(connection: Connection, source: InputSource, options: UploadOptions): Promise<Dataset> {
  checkOptions(options, ['name', 'settings', 'corrections', 'signal']);
  const { corrections = false, signal } = options;
  const several = typeof source === 'object' && 'files' in source;
  const files = several
    ? source.files.map((file) => (typeof file === 'string' ? { name: resolve(file), content: file } : file))
    : [{ name: options.name ?? (typeof source === 'string' ? resolve(source) : 'upload'), content: source }];
  if (files.length === 0) throw invalid('`files` is empty. Give at least one.');
  const inputName = several ? (options.name ?? files.map(({ name }) => name).join(', ')) : '';
  const { input } = toJob({ input: options.settings });
  const settings = Input.create({ ...input, file: undefined, moreFiles: [], text: undefined, dataset: undefined });

  async function* allRequests(): AsyncGenerator<UploadRequest> {
    for (const [i, { name, content }] of files.entries()) {
      yield* requestsOf({ name, inputName, settings, corrections }, ...itemsOf(content), i < files.length - 1);
    }
  }
  const send = async () => (await connection.datasets.upload(allRequests(), { signal })).dataset!;

  const canRepeat = await Promise.all(files.map(({ content }) => canBeReadAgain(content)));
  return canRepeat.every(Boolean) ? connection.call(send, signal) : send();
}

/** A path may lead to a pipe, of which a second reading would get only the rest. */
async function canBeReadAgain(content: Content): Promise<boolean> {
  if (typeof content === 'string') return (await stat(content).catch(() => undefined))?.isFile() ?? true;
  return content instanceof Uint8Array || Array.isArray(content);
}

function itemsOf(content: Content): [items: Items, streamed: boolean] {
  if (typeof content === 'string') return [readFile(content), true];
  if (content instanceof Uint8Array) return [[content], false];
  return [
    content instanceof ReadStream && content.path ? readFile(String(content.path), content) : content,
    isStream(content),
  ];
}

async function* requestsOf(
  open: UploadRequest_Open & { settings: Input },
  items: Items,
  streamed: boolean,
  more: boolean,
): AsyncGenerator<UploadRequest> {
  let size = 0;
  let gathered: Uint8Array[] = [];
  let sent = 0;
  function* flush(): Generator<UploadRequest> {
    const bytes = Buffer.concat(gathered);
    [gathered, sent] = [[], size];
    for (let start = 0; start < bytes.length; start += CHUNK_BYTES)
      yield { chunk: bytes.subarray(start, start + CHUNK_BYTES) };
  }
  let isOpen = false;
  for await (const item of items) {
    if (!isOpen) yield { open };
    isOpen = true;
    const bytes = streamed && typeof item === 'string' ? Buffer.from(item) : bytesOf(item);
    gathered.push(bytes);
    size += bytes.length;
    if (size - sent >= CHUNK_BYTES) yield* flush();
  }
  // An empty list of rows is meant, whereas an empty file may be what a failed export has left.
  const { settings } = open;
  if (!isOpen) yield { open: { ...open, settings: { ...settings, allowEmpty: settings.allowEmpty || !streamed } } };
  yield* flush();
  yield { close: { size, more } };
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

/** Fails if the file is written to while it is read, since its bytes may then be of two versions. */
async function* readFile(path: string, stream?: ReadStream): AsyncGenerator<Buffer | string> {
  // Not awaited yet, because a stream needs a listener for its errors at once.
  const opening = stat(path).catch(() => undefined);
  try {
    yield* stream ?? createReadStream(path, { highWaterMark: CHUNK_BYTES });
  } catch (error) {
    const reason = /^\w+: ([^,]+)/.exec((error as Error).message)?.[1] ?? String(error);
    throw invalid(`Cannot read ${path}: ${reason}.`, { cause: error });
  }
  const [before, after] = [await opening, await stat(path).catch(() => undefined)];
  // A file that was replaced by a rename has been read to its end as it was.
  if (!before?.isFile() || after?.ino !== before.ino) return;
  if (after.size === before.size && after.mtimeMs === before.mtimeMs) return;
  throw invalid(`${path}: the file changed while it was being read. Try again once it is completely written.`);
}
