import { blockCells, encodeRow, type EncodedRow, type Place } from './block';
import type { Cell } from './cell';
import { parseOwnJson } from './own-json';

/** What an input row that succeeded has given, whatever the processor. `ProcessResponse` describes the encoding. */
export interface Result extends Place {
  /** `route` is an index into a script's routes, or left out for the main output. */
  rows: { route?: number; cells: Cell[] }[];
}

export function encodeResult({ number, line, rows }: Result): EncodedRow {
  if (rows.length === 1 && rows[0]!.route === undefined) return encodeRow({ number, line, cells: rows[0]!.cells });
  return `[${number},${line},[${rows.map(({ route = 0, cells }) => route + blockCells(cells)).join('],[')}]]`;
}

export function decodeResult(result: EncodedRow): Result {
  const [number, line, ...rest] = parseOwnJson(result) as [number, number, ...unknown[]];
  if (isOrdinaryRow(result)) return { number, line, rows: [{ cells: rest as Cell[] }] };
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

/** The output rows of a result that has no routes. */
export function outputRowsOf(result: EncodedRow): EncodedRow[] {
  if (isOrdinaryRow(result)) return [result];
  const { number, line, rows } = decodeResult(result);
  return rows.map(({ cells }) => encodeRow({ number, line, cells }));
}
