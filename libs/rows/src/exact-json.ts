import { randomUUID } from 'node:crypto';
import { isLosslessNumber, LosslessNumber } from 'lossless-json';

/**
 * The engine's own JSON functions do the work, several times faster than a parser in JavaScript. A number that a double
 * would change gets through them as `[STAND_IN, "digits"]`, which no JSON from outside can hold.
 */
const STAND_IN = randomUUID();
const STAND_INS = new RegExp(String.raw`\["${STAND_IN}","([^"]+)"\]`, 'g');

const [QUOTE, BACKSLASH, MINUS, ZERO, NINE] = Buffer.from('"\\-09') as unknown as number[];
const NUMBER = /-?\d[\d.eE+-]*/y;

/** Like `JSON.parse`, but a number that a double would spell otherwise is a LosslessNumber. @throws Error */
export function parseExactJson(text: string): unknown {
  let [marked, copied] = ['', 0];
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = closingQuote(text, at);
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
  return copied === 0 ? JSON.parse(text) : withNumbers(JSON.parse(marked + text.slice(copied)));
}

/** Like `JSON.stringify`, with every digit of a LosslessNumber. */
export function exactJson(value: unknown): string {
  const marked = withStandIns(value);
  const json = JSON.stringify(marked ?? null);
  return marked === value ? json : json.replace(STAND_INS, '$1');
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

/** Copies only what holds a LosslessNumber. A replacer would make `JSON.stringify` several times slower. */
function withStandIns(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (isLosslessNumber(value)) return [STAND_IN, value.value];
  if (Array.isArray(value)) {
    const items = value.map(withStandIns);
    return items.some((item, at) => item !== value[at]) ? items : value;
  }
  const members = value as Record<string, unknown>;
  let copy: typeof members | undefined;
  for (const key in members) {
    const marked = withStandIns(members[key]);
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
