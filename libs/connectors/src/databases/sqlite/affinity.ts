import { isSafeNumber } from 'lossless-json';
import { quoted, ValueError } from '#rows/values/value-error';
import type { TableColumn, Value } from '../driver/tables';

/** The declared types under which SQLite leaves text as it is. */
const KEEPS_TEXT = /CHAR|CLOB|TEXT|BLOB|^$/i;
const NUMBER = /^\s*[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?\s*$/i;

/** What is bound to a statement for a column's value. @throws ValueError if SQLite would not keep it. */
export function bindable(value: Value, column: TableColumn): Value | number {
  if (value === null) return value;
  if (column.kind !== 'real') {
    requireUnchanged(value, column);
    return value;
  }
  if (value === 'NaN') throw new ValueError(`Column "${column.name}": SQLite cannot hold NaN`);
  return Number(value);
}

/** How else a column that converts nothing may hold what a query or a file gives as this text. */
export function otherForm(value: Value, { type }: TableColumn): Value | Buffer | bigint {
  if (value === null || !/BLOB|^$/i.test(type)) return value;
  if (/^\\x([\da-f]{2})*$/.test(value)) return Buffer.from(value.slice(2), 'hex');
  return /^(0|-?[1-9]\d{0,17})$/.test(value) ? BigInt(value) : value;
}

/** Under any other type, text that looks like a number is stored as one. @throws ValueError if that changes it. */
function requireUnchanged(text: string, { name, kind, type }: TableColumn): void {
  if (kind === 'integer' || !NUMBER.test(text) || KEEPS_TEXT.test(type)) return;
  const isInteger = /^-?\d+$/.test(text) && BigInt(text) === BigInt.asIntN(64, BigInt(text));
  const stored = String(isInteger ? BigInt(text) : Number(text));
  const isExact = isInteger || (isSafeNumber(text) && Math.abs(Number(text)) <= Number.MAX_SAFE_INTEGER);
  if (kind === 'decimal' || kind === 'json' ? isExact : isExact && stored === text) return;
  throw new ValueError(
    `Column "${name}": SQLite would change ${quoted(text)} in a column of type ${type}. A TEXT column would keep it`,
  );
}
