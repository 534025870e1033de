import { parseExactJson } from '#rows/exact-json';
import { parseReplyPath, type ReplyPath, valueAt } from '../../targets/reply-path';
import type { Answer, Fields } from '../../targets/answer';
import type { ReplySchema } from '../../targets/protocol';
import { headerText } from './headers';

/** Something that `output.fields` or `cost.of` reads. */
export interface ReplyField {
  /** Set if it is no more than a path into the reply. */
  path?: ReplyPath;
  /** Undefined if the reply has nothing there. @throws NotJson */
  read(reply: Fields | undefined, answer: Answer): unknown;
}

/** A text that `json(...)` names is not JSON. */
export class NotJson extends Error {}

const CODE_FENCE = /^\s*(```+|~~~+)(?:json\w*|javascript|js)?([^]*)\1\s*$/i;

/** Reads `hits[0].lat`, `_headers.location` or `json(content).category`. Undefined if no reply can have it. */
export function replyField(text: string, schema: ReplySchema): ReplyField | undefined {
  const header = /^_headers\.(.+)$/.exec(text)?.[1]?.toLowerCase();
  if (header) return { read: (_, { headers }) => headers && headerText(headers(), header) };
  const [, inside, after = ''] = /^json\((.+)\)\.?(.*)$/.exec(text) ?? [];
  return inside ? jsonField(inside, after, schema) : pathField(text, schema);
}

/** Like `replyField`, where `reply.` may stand in front. */
export function prefixedReplyField(text: string, schema: ReplySchema): ReplyField | undefined {
  const prefixed = text.startsWith('reply.') ? replyField(text.slice('reply.'.length), schema) : undefined;
  return prefixed ?? replyField(text, schema);
}

function pathField(text: string, schema: ReplySchema): ReplyField | undefined {
  const path = schema.resolve(parseReplyPath(text) ?? [text]);
  return path && { path, read: (reply) => (schema.fields ? valueAt(reply, path) : valueOrDottedKey(reply, path)) };
}

function jsonField(inside: string, after: string, schema: ReplySchema): ReplyField | undefined {
  const source = prefixedReplyField(inside.trim(), schema);
  const path = after ? (parseReplyPath(after) ?? [after]) : [];
  return (
    source && {
      read: (reply, answer) => reply && valueOrDottedKey(jsonIn(source.read(reply, answer), inside), path),
    }
  );
}

function jsonIn(value: unknown, place: string): unknown {
  if (value === undefined || value === null) throw new NotJson(`The reply has no text at ${place}.`);
  if (typeof value !== 'string') return value;
  try {
    return parseExactJson(CODE_FENCE.exec(value)?.[2] ?? value);
  } catch (cause) {
    throw new NotJson(`The text at ${place} is not JSON: "${value}"`, { cause });
  }
}

/** JSON keys can have dots in them, as @odata.count does. */
function valueOrDottedKey(json: unknown, path: ReplyPath): unknown {
  const value = valueAt(json, path);
  return value === undefined && path.length > 1 ? valueAt(json, [path.join('.')]) : value;
}
