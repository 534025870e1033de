import { parse } from 'lossless-json';
import type { Convention } from '#contracts/batch_processor';
import type { Input } from '#contracts/job';
import { cellJson, cellOf, cellText, hasNoValue, type Cell } from '#rows/cell';
import { VERBATIM } from '#rows/row-pattern';
import { readersFor, type Readers } from '#rows/values/readers';
import { quoted, ValueError } from '#rows/values/value-error';
import type { ColumnKind, Value } from '#connectors/databases/driver/tables';

/** @throws ValueError */
export type Converter = (cell: Cell) => Value;

// Every day of the years 1000 to 9999 but the 29th of February.
const DAY = String.raw`[1-9]\d{3}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)`;
const CLOCK = String.raw`(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.(?!000)\d{3})?`;

/** Text that the readers would give back unchanged. Most values are like this, and skip them. */
const PLAIN: Partial<Record<ColumnKind, string>> = {
  text: VERBATIM,
  integer: String.raw`-?\d{1,18}`,
  real: String.raw`-?\d{1,18}(?:\.\d{1,18})?`,
  decimal: String.raw`-?\d+(?:\.\d+)?`,
  date: DAY,
  timestamp: `${DAY} ${CLOCK}`,
  instant: `${DAY}T${CLOCK}Z`,
};

/** A pattern for the cells that are their own values in such a column, if the job's settings leave any. */
export function plainSpelling(kind: ColumnKind, input: Input, convention?: Convention): string | undefined {
  if (kind === 'text') return PLAIN.text;
  const hasCommas = (input.decimalMark || convention?.decimalMark) === ',';
  const isDate = kind === 'date' || kind === 'timestamp' || kind === 'instant';
  return (isDate ? input.dateFormat !== '' : hasCommas) ? undefined : PLAIN[kind];
}

/** Reads cells for a column by the rules for files. Only a text column can tell an empty cell from NULL. */
export function converterFor(kind: ColumnKind, input: Input, convention?: Convention): Converter {
  if (kind === 'text') return (cell) => (hasNoValue(cell) ? null : textOf(cell));

  // In UTC a time keeps its clock reading, which is all that a column with no zone holds.
  const read = readerFor(kind, readersFor(kind === 'timestamp' ? { ...input, timeZone: 'UTC' } : input, convention));
  const spelling = plainSpelling(kind, input, convention);
  const plain = spelling === undefined ? undefined : new RegExp(`^${spelling}$`);
  return (cell) => {
    if (typeof cell !== 'string') return hasNoValue(cell) ? null : read(cell);
    if (plain?.test(cell)) return cell;
    return cell.trim() === '' ? null : read(cell);
  };
}

/** For an array or a range. Each element stands alone, as a parameter does. */
export function elementsConverter(kind: ColumnKind, elementKind: ColumnKind, input: Input): Converter {
  const toLiteral = converterFor(kind, input);
  const convert = converterFor(elementKind, input);
  return (cell) =>
    toLiteral(cell)?.replaceAll(/"([^"]*)"|[^"{}[\](),]+/g, (element, inQuotes?: string) =>
      // Without a digit it is a word such as NULL, empty or infinity.
      /\d/.test(element) ? `"${convert(inQuotes ?? element)}"` : element,
    ) ?? null;
}

function readerFor(kind: Exclude<ColumnKind, 'text'>, readers: Readers): (cell: Cell) => string {
  switch (kind) {
    case 'integer':
      return (cell) => {
        const value = readers.integer(cell);
        if (value !== BigInt.asIntN(64, value)) throw new ValueError(`${quoted(cell)} does not fit in 64 bits`);
        return String(value);
      };
    case 'real':
      return (cell) => String(readers.real(cell));
    case 'decimal':
      return readers.decimal;
    case 'boolean':
      return (cell) => (readers.boolean(cell) ? '1' : '0');
    case 'date':
      return (cell) => {
        const { year, month, day } = readers.date(cell);
        return [year, month, day].map((part, i) => String(part).padStart(i === 0 ? 4 : 2, '0')).join('-');
      };
    case 'timestamp':
      return (cell) => readers.instant(cell).slice(0, -1).replace('T', ' ');
    case 'instant':
      return readers.instant;
    case 'json':
      return jsonOf;
    case 'array':
      return (cell) => (cellText(cell).startsWith('[') ? arrayLiteral(parseJson(cellText(cell))) : textOf(cell));
    case 'other':
      return textOf;
  }
}

function textOf(cell: Cell): string {
  const text = cellText(cell);
  if (text.includes('\0')) throw new ValueError(`${quoted(cell)} has a NUL character, which a table cannot hold`);
  return text;
}

function jsonOf(cell: Cell): string {
  if (typeof cell !== 'string') return cellJson(cell);
  parseJson(cell);
  return cell;
}

function parseJson(text: string): unknown {
  try {
    return parse(text);
  } catch {
    throw new ValueError(`${quoted(text)} is not valid JSON`);
  }
}

function arrayLiteral(value: unknown): string {
  if (Array.isArray(value)) return `{${value.map(arrayLiteral).join(',')}}`;
  return value === null ? 'NULL' : `"${textOf(cellOf(value)).replaceAll(/["\\]/g, '\\$&')}"`;
}
