import { isSafeNumber } from 'lossless-json';
import { quoted, ValueError } from '#rows/values/value-error';
import type { TableColumn } from '../driver/tables';

/** The declared types under which SQLite leaves text as it is. */
const KEEPS_TEXT = /CHAR|CLOB|TEXT|BLOB|^$/i;
const NUMBER = /^\s*[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?\s*$/i;

/** Under any other type, text that looks like a number is stored as one. @throws ValueError if that changes it. */
export function requireUnchanged(text: string, { name, kind, type }: TableColumn): void {
  if (kind === 'integer' || !NUMBER.test(text) || KEEPS_TEXT.test(type)) return;
  const isInteger = /^-?\d+$/.test(text) && BigInt(text) === BigInt.asIntN(64, BigInt(text));
  const stored = String(isInteger ? BigInt(text) : Number(text));
  const isExact = isInteger || (isSafeNumber(text) && Math.abs(Number(text)) <= Number.MAX_SAFE_INTEGER);
  if (kind === 'decimal' || kind === 'json' ? isExact : isExact && stored === text) return;
  throw new ValueError(
    `Column "${name}": SQLite would change ${quoted(text)} in a column of type ${type}. A TEXT column would keep it`,
  );
}
