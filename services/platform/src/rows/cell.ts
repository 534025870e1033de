import { isLosslessNumber, stringify } from 'lossless-json';

/** One value of a row. Null (no value) and the empty string are distinct. A number is always finite. */
export type Cell = string | number | boolean | null | RawJson;

/** An object, an array, or a number that a double would change, kept as its JSON text. */
export interface RawJson {
  json: string;
}

/** The cell as a person would type it: text as it is, null as nothing, anything else as JSON. */
export function cellText(cell: Cell | undefined): string {
  if (cell === null || cell === undefined) return '';
  return typeof cell === 'object' ? cell.json : String(cell);
}

// oxlint-disable-next-line no-control-regex
const NEEDS_ESCAPE = /["\\\0-\x1f\ud800-\udfff]/;

/** Most text needs no escapes, and so takes half the time of `JSON.stringify`. */
export function textJson(text: string): string {
  return NEEDS_ESCAPE.test(text) ? JSON.stringify(text) : `"${text}"`;
}

export function cellJson(cell: Cell | undefined): string {
  if (typeof cell === 'string') return textJson(cell);
  return typeof cell === 'object' && cell !== null ? cell.json : JSON.stringify(cell ?? null);
}

/** The cell for a JSON value, as `JSON.parse` or lossless-json's `parse` gives it. */
export function cellOf(value: unknown): Cell {
  if (typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean') return value;
  if (value === null || value === undefined) return null;
  if (isLosslessNumber(value) && String(Number(value.value)) === value.value) return Number(value.value);
  return { json: stringify(value) ?? 'null' };
}

/** A row as one JSON object, with its keys in the order of `fields`. */
export function objectJson(fields: readonly string[], cells: readonly Cell[]): string {
  return `{${fields.map((field, i) => `${JSON.stringify(field)}:${cellJson(cells[i])}`).join(',')}}`;
}
