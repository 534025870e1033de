import { isDeepStrictEqual } from 'node:util';
import { compareNumber, isLosslessNumber, isNumber } from 'lossless-json';
import type { ColumnKind } from '#connectors/databases/driver/tables';
import { cellJson, cellText, hasNoValue, type Cell } from '#rows/cell';
import { isJsonObject, parseExactJson } from '#rows/exact-json';
import { ValueError } from '#rows/values/value-error';
import type { Converter } from './converters';

/**
 * Whether a reply's value only repeats the input's. A service may send back 1.5 for 1.50, an object with its keys in
 * another order, or a time in another zone or cut to the millisecond.
 */
export function isEcho(reply: Cell, input: Cell, kind: ColumnKind, convert: Converter): boolean {
  if (cellText(reply) === cellText(input)) return true;
  if (hasNoValue(reply) || hasNoValue(input) || kind === 'text') return false;
  if (typeof input === 'object' && isSameJson(cellJson(reply), input.json)) return true;
  try {
    const [one, other] = [convert(reply), convert(input)];
    if (one === other || one === null || other === null) return one === other;
    if (kind === 'json') return isSameJson(one, other);
    if (kind === 'timestamp' || kind === 'instant') return one === toMillisecond(other);
    return (kind === 'decimal' || kind === 'real') && isSameNumber(one, other);
  } catch (error) {
    if (error instanceof ValueError) return false;
    throw error;
  }
}

function toMillisecond(time: string): string {
  return time.replace(/(\.\d{3})\d+/, '$1').replace('.000', '');
}

function isSameNumber(one: string, other: string): boolean {
  return isNumber(one) && isNumber(other) && compareNumber(one, other) === 0;
}

function isSameJson(one: string, other: string): boolean {
  return isSameValue(parseExactJson(one), parseExactJson(other));
}

function isSameValue(one: unknown, other: unknown): boolean {
  if (Array.isArray(one) && Array.isArray(other))
    return one.length === other.length && one.every((item, at) => isSameValue(item, other[at]));
  if (isJsonObject(one) && isJsonObject(other)) {
    const keys = Object.keys(one).sort();
    return isDeepStrictEqual(keys, Object.keys(other).sort()) && keys.every((key) => isSameValue(one[key], other[key]));
  }
  const areNumbers = [one, other].every((it) => typeof it === 'number' || isLosslessNumber(it));
  return areNumbers ? isSameNumber(String(one), String(other)) : one === other;
}
