import { LosslessNumber } from 'lossless-json';
import { messageOf } from '#platform/errors';
import { isJsonObject } from '#rows/exact-json';
import type { Answer, Fields } from '../../targets/answer';
import { unreadableReply } from '../../targets/protocol';
import { CallError } from '../../targets/target';

const CODE = 'OK';
/** The field that holds a reply which is not an object, as it does for HTTP. */
const BODY = 'body';
const MAX_DEPTH = 100;

/** The answer that a handler's return value stands for. @throws CallError if it has no form in JSON. */
export function answerOf(returned: unknown, isBatch: boolean): Answer {
  try {
    if (!isBatch || returned === undefined || returned === null) return { code: CODE, reply: fieldsOf(returned) };
    if (Array.isArray(returned)) return { code: CODE, reply: {}, results: Array.from(returned, fieldsOf) };
  } catch (cause) {
    throw unreadableReply('HANDLER_ERROR', messageOf(cause));
  }
  throw new CallError(
    'misconfigured',
    CODE,
    'With batch, a handler returns an array with a reply for each row, or nothing.',
  );
}

/** Whether a handler has returned any number of replies, as a generator does. */
export function isGenerator(returned: unknown): returned is AsyncGenerator | Generator {
  const kind = (returned as Generator | undefined)?.[Symbol.toStringTag as never] as unknown;
  return kind === 'Generator' || kind === 'AsyncGenerator';
}

/** Whether `await` would wait for it. Query builders are such things without being promises. */
export function isThenable(returned: unknown): returned is PromiseLike<unknown> {
  return typeof (returned as PromiseLike<unknown> | undefined)?.then === 'function';
}

function fieldsOf(returned: unknown): Fields {
  const json = jsonValue(returned, 0) ?? {};
  return isJsonObject(json) ? json : { [BODY]: json };
}

/** A copy as JSON would give it, except that bigints keep their digits, and collections and bytes their content. */
function jsonValue(value: unknown, depth: number): unknown {
  if (typeof value === 'number') return Number.isFinite(value) ? value : null;
  if (typeof value === 'bigint') return new LosslessNumber(String(value));
  if (typeof value === 'function' || typeof value === 'symbol') return undefined;
  if (typeof value !== 'object' || value === null) return value;
  if (depth > MAX_DEPTH)
    throw new Error('It holds itself, or is nested too deeply. Return only the fields that you need.');
  const isPlain = Object.getPrototypeOf(value) === Object.prototype && !('toJSON' in value) && !isUnread(value);
  return isPlain ? members(value, depth) : instance(value, depth);
}

function instance(value: object, depth: number): unknown {
  if (value instanceof Uint8Array) return Buffer.from(value).toString('base64');
  if (value instanceof ArrayBuffer) return Buffer.from(value).toString('base64');
  if ('toJSON' in value && typeof value.toJSON === 'function') return jsonValue(value.toJSON(), depth + 1);
  if (Array.isArray(value) || value instanceof Set)
    return Array.from(value, (item) => jsonValue(item, depth + 1) ?? null);
  if (value instanceof Map) return members(Object.fromEntries(value), depth);
  if (value instanceof Error) return members({ error: value.message }, depth);
  const kind = Object.prototype.toString.call(value).slice('[object '.length, -1);
  if (kind === 'Headers') return Object.fromEntries(value as Iterable<[string, string]>);
  // JSON would make {} of each of these, and hide that work is unfinished or has failed.
  if (/^(Promise|Response|Blob|File|(Async)?Generator)$/.test(kind))
    throw new Error(`It holds a ${kind}. Await or read it first.`);
  if (isUnread(value))
    throw new Error('It holds a stream or an iterator. Read it into an array, or use yield* for a row for each item.');
  return members(value, depth);
}

/** Whether its items come only as it is read, as those of a stream or a database cursor do. */
function isUnread(value: object): boolean {
  return Symbol.asyncIterator in value || ('next' in value && Symbol.iterator in value);
}

function members(object: object, depth: number): Fields {
  const copy: Fields = { ...object };
  for (const key in copy) {
    if (typeof copy[key] === 'string') continue;
    const value = jsonValue(copy[key], depth + 1);
    if (value === undefined) delete copy[key];
    else copy[key] = value;
  }
  return copy;
}
