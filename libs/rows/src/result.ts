import { blockCells, encodeRow, type EncodedRow, type Place } from './block';
import type { Cell } from './cell';
import { parseOwnJson } from './own-json';

/** What an input row that succeeded has given, whatever the processor. `ProcessResponse` describes the encoding. */
export interface Result extends Place {
  /** `route` is an index into a script's routes, or left out for the main output. */
  rows: { route?: number; cells: Cell[] }[];
  /** Only where `rows` is empty. */
  note?: ResultNote;
}

export interface ResultNote {
  /** The rows are too many for one line, and are this dataset. */
  storedIn?: string;
  /** The reply lacked the list at `reply.each`, and had these. */
  otherLists?: string[];
  /** There was no reply, but an error that the job accepts. */
  accepted?: true;
}

export function encodeResult({ number, line, rows, note }: Result): EncodedRow {
  if (note) return `[${number},${line},[${JSON.stringify(note)}]]`;
  if (rows.length === 1 && rows[0]!.route === undefined) return encodeRow({ number, line, cells: rows[0]!.cells });
  return `[${number},${line},[${rows.map(({ route = 0, cells }) => route + blockCells(cells)).join('],[')}]]`;
}

/** The result that holds these output rows, which are at least one and all of one input row. */
export function resultOfRows(rows: EncodedRow[]): EncodedRow {
  if (rows.length === 1) return rows[0]!;
  const [place] = /^\[\d+,\d+/.exec(rows[0]!)!;
  return `${place}${rows.map((row) => `,[0${row.slice(place.length)}`).join('')}]`;
}

export function decodeResult(result: EncodedRow): Result {
  const [number, line, ...rest] = parseOwnJson(result) as [number, number, ...unknown[]];
  if (isOrdinaryRow(result)) return { number, line, rows: [{ cells: rest as Cell[] }] };
  const [head] = rest[0] as unknown[];
  if (typeof head === 'object') return { number, line, rows: [], note: head as ResultNote };
  const rows = (rest as [number, ...Cell[]][]).filter(({ length }) => length > 0);
  return { number, line, rows: rows.map(([route, ...cells]) => ({ route, cells })) };
}

/** Whether the result is in the short form, which is the one row that it holds. */
export function isOrdinaryRow(result: EncodedRow): boolean {
  return !result.endsWith(']]');
}

/** True only if that holds for every result of the block. */
export function hasOnlyOrdinaryRows(block: Buffer): boolean {
  return !block.includes(']]');
}

/** The output rows that a result without routes holds itself. */
export function outputRowsOf(result: EncodedRow): EncodedRow[] {
  if (isOrdinaryRow(result)) return [result];
  const { number, line, rows } = decodeResult(result);
  return rows.map(({ cells }) => encodeRow({ number, line, cells }));
}
