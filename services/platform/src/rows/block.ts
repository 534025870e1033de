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

// oxlint-disable-next-line no-control-regex
const NEEDS_ESCAPE = /["\\\0-\x1f\ud800-\udfff]/;
const ZERO = '0'.charCodeAt(0);

export function encodeRow({ number, line, cells }: Row): EncodedRow {
  return `[${number},${line}${encodeCells(cells)}]`;
}

/** Each cell as JSON, after a comma. Most text needs no escapes, and so takes half the time of `JSON.stringify`. */
export function encodeCells(cells: readonly (Cell | undefined)[]): string {
  let text = '';
  for (const cell of cells) {
    text += typeof cell === 'string' && !NEEDS_ESCAPE.test(cell) ? `,"${cell}"` : `,${JSON.stringify(cell ?? null)}`;
  }
  return text;
}

export function decodeRow(encoded: EncodedRow): Row {
  const values = parseOwnJson(encoded) as [number, number, ...Cell[]];
  return { number: values[0], line: values[1], cells: values.slice(2) };
}

export function rowNumber(encoded: EncodedRow): number {
  let number = 0;
  for (let at = 1, digit; (digit = encoded.charCodeAt(at) - ZERO) >= 0; at++) number = 10 * number + digit;
  return number;
}

export function joinBlock(rows: readonly EncodedRow[]): Buffer {
  return Buffer.from(rows.join('\n'));
}

export function splitBlock(block: Uint8Array): EncodedRow[] {
  return block.length === 0 ? [] : Buffer.from(block.buffer, block.byteOffset, block.length).toString().split('\n');
}
