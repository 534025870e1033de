import { brotliDecompressSync, unzipSync } from 'node:zlib';
import { isLosslessNumber, parse } from 'lossless-json';
import type { Batching } from '#contracts/job';
import { listed } from '#platform/names/names';
import type { ReplySchema } from '../mapping/output';
import { valueAt } from '../mapping/reply-path';
import { type Fields, MAX_REPLY_BYTES } from '../targets/protocol';
import { CallError } from '../targets/target';
import type { Response } from './exchange';

/** The field that holds a reply which is not a JSON object. */
const BODY = 'body';

export const HTTP_REPLIES: ReplySchema = {
  fields: undefined,
  resolve: (path) => (typeof path[0] === 'number' ? [BODY, ...path] : path),
};

const UTF8 = new TextDecoder();

/** @throws Error if the body is too large, or is not packed or encoded as its headers say. */
export function bodyText({ headers, body }: Response): string {
  if (!body) throw new Error(`It is larger than ${MAX_REPLY_BYTES / 2 ** 20} MB.`);
  if (body.length === 0) return '';
  const charset = /charset="?(?!utf-?8)([\w-]+)/i.exec(String(headers['content-type']))?.[1];
  return (charset ? new TextDecoder(charset) : UTF8).decode(unpacked(body, headers['content-encoding']));
}

function unpacked(body: Buffer, encoding: string | undefined): Buffer {
  const limit = { maxOutputLength: MAX_REPLY_BYTES };
  if (encoding === 'gzip' || encoding === 'deflate') return unzipSync(body, limit);
  return encoding === 'br' ? brotliDecompressSync(body, limit) : body;
}

/** The reply's fields, with every number as it was written. @throws Error if it claims to be JSON and is not. */
export function replyFields(response: Response): Fields {
  const text = bodyText(response);
  if (text.trim() === '') return {};
  const claimsJson = /^application\/([\w.-]+\+)?json\s*(;|$)/i.test(String(response.headers['content-type']));
  // Plenty of services send JSON under another content type.
  if (!claimsJson && !/^\s*[[{]/.test(text)) return { [BODY]: text };
  try {
    return fieldsOf(parse(text, null, { onDuplicateKey: ({ newValue }) => newValue }));
  } catch (error) {
    // The parser's message quotes a few characters, which could be part of a secret.
    if (claimsJson) throw new Error('It is not valid JSON.', { cause: error });
    return { [BODY]: text };
  }
}

/** A batch's results, or the whole reply where it is meant to have none. @throws CallError if they are missing. */
export function resultsIn(reply: Fields, status: number, { results }: Batching): Fields | Fields[] {
  if (results === '' || (results === undefined && status === 204)) return reply;
  const list = results === undefined ? reply[BODY] : (valueAt(reply, results.split('.')) ?? valueAt(reply, [results]));
  if (Array.isArray(list)) return list.map((result) => (result === null ? {} : fieldsOf(result)));
  const problem = results === undefined ? 'is not a JSON array' : `has no array at "${results}"`;
  throw new CallError('misconfigured', String(status), `The reply ${problem}. ${adviceOnResults(reply)}`);
}

function adviceOnResults(reply: Fields): string {
  const names = Object.keys(reply);
  if (names.length === 0) return 'It is empty. If the service gives no result for each row, set batch.results to "".';
  if (names.length === 1 && Array.isArray(reply[BODY])) return 'It is itself an array, so leave batch.results out.';
  return `Its fields are: ${listed(names)}. Set batch.results to the one with a result for each row, or to "" if there is none.`;
}

function fieldsOf(json: unknown): Fields {
  const isObject = typeof json === 'object' && json !== null && !Array.isArray(json) && !isLosslessNumber(json);
  return isObject ? (json as Fields) : { [BODY]: json };
}
