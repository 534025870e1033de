import { isLosslessNumber } from 'lossless-json';
import { exactJson, parseExactJson } from './exact-json';

/**
 * One value of a row. Undefined is a value that the row lacks, such as a missing key or an empty cell of a workbook.
 * Files show it as they show null, but a request leaves it out. A number is always finite.
 */
export type Cell = string | number | boolean | null | RawJson | undefined;

/** An object, an array, or a number that a double would change, kept as its JSON text. */
export interface RawJson {
  json: string;
  /** The same text as the inside of a JSON string, where that is known already. */
  escaped?: string;
}

export function hasNoValue(cell: Cell): cell is null | undefined {
  return cell === null || cell === undefined;
}

/** The cell as a person would type it: text as it is, null as nothing, anything else as JSON. */
export function cellText(cell: Cell): string {
  if (hasNoValue(cell)) return '';
  return typeof cell === 'object' ? cell.json : String(cell);
}

// oxlint-disable-next-line no-control-regex
export const NEEDS_ESCAPE = /["\\\0-\x1f\ud800-\udfff]/;

/** Most text needs no escapes, and so takes half the time of `JSON.stringify`. */
export function textJson(text: string): string {
  return NEEDS_ESCAPE.test(text) ? JSON.stringify(text) : `"${text}"`;
}

export function cellJson(cell: Cell): string {
  if (typeof cell === 'string') return textJson(cell);
  return typeof cell === 'object' && cell !== null ? cell.json : JSON.stringify(cell ?? null);
}

/** The cell for a JSON value, as `JSON.parse` or lossless-json's `parse` gives it. */
export function cellOf(value: unknown): Cell {
  if (typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean') return value;
  if (value === null || value === undefined) return null;
  return isLosslessNumber(value) ? numberCell(value.value) : { json: exactJson(value) };
}

/** The cell for a JSON number, which stays text if a double would change it. */
export function numberCell(json: string): Cell {
  return String(Number(json)) === json ? Number(json) : { json };
}

/** The cell for a value's JSON text. */
export function cellOfJson(json: string): Cell {
  return /^[[{]/.test(json) ? { json } : cellOf(parseExactJson(json));
}

/** A row as one JSON object, with its keys in the order of `fields`. */
export function objectJson(fields: readonly string[], cells: readonly Cell[]): string {
  return `{${fields.map((field, i) => `${JSON.stringify(field)}:${cellJson(cells[i])}`).join(',')}}`;
}
