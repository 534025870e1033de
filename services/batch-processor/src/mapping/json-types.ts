import { parse, stringify } from 'lossless-json';
import type { Variable_Type } from '#contracts/job';
import { type Cell, cellJson, cellText, hasNoValue } from '#rows/cell';
import { type Readers, ValueError } from '#rows/values/readers';
import type { TypedColumn } from '#rows/values/survey';
import { quoted } from '#rows/values/value-error';

export const SURVEYED_AS: Partial<Record<Variable_Type, TypedColumn['kind']>> = {
  INTEGER: 'integer',
  REAL: 'real',
  DATE_TIME: 'date',
};

export function isBlank(cell: Cell): boolean {
  return hasNoValue(cell) || (typeof cell === 'string' && cell.trim() === '');
}

/** The cell as JSON text of a type that a job declares. @throws ValueError */
export function typedJson(cell: Cell, type: Variable_Type, readers: Readers): string {
  switch (type) {
    case 'UNSPECIFIED':
      return cellJson(cell);
    case 'STRING':
      return hasNoValue(cell) ? 'null' : JSON.stringify(cellText(cell));
    case 'INTEGER':
      return String(readers.integer(cell));
    case 'REAL':
      return readers.decimal(cell);
    case 'LOGICAL':
      return String(readers.boolean(cell));
    case 'DATE_TIME':
      return `"${/\d:\d/.test(cellText(cell)) ? readers.instant(cell) : isoDate(readers.date(cell))}"`;
    case 'VARIANT':
      return typeof cell === 'string' ? (stringify(parseJsonCell(cell)) ?? 'null') : cellJson(cell);
  }
}

/** Numbers become what `parseNumber` makes of their text, by default lossless ones. @throws ValueError */
export function parseJsonCell(cell: Cell, parseNumber?: (text: string) => unknown): unknown {
  const text = cellText(cell);
  try {
    return parse(text, null, parseNumber);
  } catch {
    throw new ValueError(`${quoted(text)} is not valid JSON.`);
  }
}

function isoDate({ year, month, day }: ReturnType<Readers['date']>): string {
  return [String(year).padStart(4, '0'), String(month).padStart(2, '0'), String(day).padStart(2, '0')].join('-');
}
