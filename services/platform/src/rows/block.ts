import type { Cell } from './cell';
import { parseOwnJson } from './own-json';

export interface Row {
  /** Its place among the input's rows, from 1. */
  number: number;
  /** Where it starts in the source file, from 1. */
  line: number;
  /** As the file had them, so there may be more or fewer than there are columns. */
  cells: Cell[];
}

/**
 * A row as the JSON array `[number, line, ...cells]`. A block is such rows, one on each line, which lets rows be
 * sliced, sorted and stored by whoever has no need to parse them.
 */
export type EncodedRow = string;

export function encodeRow({ number, line, cells }: Row): EncodedRow {
  return JSON.stringify([number, line, ...cells]);
}

export function decodeRow(encoded: EncodedRow): Row {
  const values = parseOwnJson(encoded) as [number, number, ...Cell[]];
  return { number: values[0], line: values[1], cells: values.slice(2) };
}

export function rowNumber(encoded: EncodedRow): number {
  return Number(encoded.slice(1, encoded.indexOf(',')));
}

export function joinBlock(rows: readonly EncodedRow[]): Buffer {
  return Buffer.from(rows.join('\n'));
}

export function splitBlock(block: Uint8Array): EncodedRow[] {
  return block.length === 0 ? [] : Buffer.from(block.buffer, block.byteOffset, block.length).toString().split('\n');
}
