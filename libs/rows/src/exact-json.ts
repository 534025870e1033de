import { randomUUID } from 'node:crypto';
import { isLosslessNumber, LosslessNumber } from 'lossless-json';

/**
 * The engine's own JSON functions do the work, several times faster than a parser in JavaScript. A number that a double
 * would change gets through them as a stand-in, which no JSON from outside can hold.
 */
const STAND_IN = randomUUID();

const [QUOTE, BACKSLASH, MINUS, ZERO, NINE, SPACE] = Buffer.from('"\\-09 ') as unknown as number[];
const NUMBER = /-?\d[\d.eE+-]*/y;
/** Finds every number that a double would spell otherwise, such as 1.50, 1e3, -0 or a long one, and some harmless text. */
const MAYBE_INEXACT = /\d[eE]|\.\d{0,15}0(?!\d)|[\d.]{16}|-0(?![.\d])|\.0{6}/;
/** What `JSON.stringify` may spell in another way, or put in another order. */
const RESPELLED = /\\[u/]|"\d+":/;

/** The texts of large values that were parsed, where `exactJson` would write them again just so. */
const sources = new WeakMap<object, string>();
const LARGE_CHARS = 64 << 10;

/**
 * Like `JSON.parse`, but a number that a double would spell otherwise is a LosslessNumber. Do not change what it returns.
 * @throws Error
 */
export function parseExactJson(text: string): unknown {
  if (text.length <= LARGE_CHARS && !MAYBE_INEXACT.test(text)) return JSON.parse(text);
  const end = text.trimEnd().length;
  let [marked, copied, hasSpaces] = ['', 0, false];
  for (let at = 0; at < end; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = closingQuote(text, at);
    else if (code <= SPACE!) hasSpaces = true;
    else if (code === MINUS || (code >= ZERO! && code <= NINE!)) {
      NUMBER.lastIndex = at;
      if (!NUMBER.test(text)) continue;
      const digits = text.slice(at, NUMBER.lastIndex);
      if (String(Number(digits)) !== digits) {
        marked += `${text.slice(copied, at)}["${STAND_IN}","${digits}"]`;
        copied = NUMBER.lastIndex;
      }
      at = NUMBER.lastIndex - 1;
    }
  }
  const value: unknown = copied === 0 ? JSON.parse(text) : withNumbers(JSON.parse(marked + text.slice(copied)));
  const isWorthKeeping = text.length > LARGE_CHARS && typeof value === 'object' && value !== null;
  if (isWorthKeeping && !hasSpaces && !RESPELLED.test(text)) sources.set(value, text.slice(0, end));
  return value;
}

/** Like `JSON.stringify`, with every digit of a LosslessNumber. */
export function exactJson(value: unknown): string {
  const texts: string[] = [];
  const json = JSON.stringify(withStandIns(value, texts) ?? null);
  if (texts.length === 0) return json;
  return json.split(`"${STAND_IN}"`).reduce((all, next, at) => all + texts[at - 1]! + next);
}

/** The members of a well-formed JSON object, each as its JSON text. What is nested in them is not parsed. */
export function memberTexts(object: string): Map<string, string> {
  const members = new Map<string, string>();
  let [depth, keyStart, valueStart] = [0, object.indexOf('{') + 1, 0];
  for (let at = keyStart; at < object.length; at++) {
    const mark = object[at];
    if (mark === '"') at = closingQuote(object, at);
    else if (mark === '{' || mark === '[') depth++;
    else if (depth > 0) depth -= mark === '}' || mark === ']' ? 1 : 0;
    else if (mark === ':') valueStart = at + 1;
    else if ((mark === ',' || mark === '}') && valueStart > keyStart) {
      members.set(JSON.parse(object.slice(keyStart, valueStart - 1)) as string, object.slice(valueStart, at).trim());
      keyStart = at + 1;
    }
  }
  return members;
}

/** Whether a parsed value is what JSON writes in braces. */
export function isJsonObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !isLosslessNumber(value);
}

function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(at - 1 - backslashes) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}

/** Adds what each stand-in stands for to `texts`. A replacer would make `JSON.stringify` several times slower. */
function withStandIns(value: unknown, texts: string[]): unknown {
  if (typeof value !== 'object' || value === null) return value;
  const text = isLosslessNumber(value) ? value.value : sources.get(value);
  if (text !== undefined) {
    texts.push(text);
    return STAND_IN;
  }
  if (Array.isArray(value)) return value.map((item) => withStandIns(item, texts));
  const members = value as Record<string, unknown>;
  let copy: typeof members | undefined;
  for (const key in members) {
    const marked = withStandIns(members[key], texts);
    if (marked !== members[key]) (copy ??= { ...members })[key] = marked;
  }
  return copy ?? value;
}

function withNumbers(value: unknown): unknown {
  if (Array.isArray(value)) {
    return value[0] === STAND_IN ? new LosslessNumber(value[1] as string) : value.map(withNumbers);
  }
  if (typeof value !== 'object' || value === null) return value;
  const members = value as Record<string, unknown>;
  for (const key in members) if (typeof members[key] === 'object') members[key] = withNumbers(members[key]);
  return members;
}
