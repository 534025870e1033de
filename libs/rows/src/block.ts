import type { ByteString } from './byte-strings';
import { textJson, type Cell } from './cell';
import { NONE, parseOwnJson } from './own-json';

export interface Place {
  /** Its place among the input's rows, from 1. */
  number: number;
  /** Where it starts in the source file, from 1. */
  line: number;
}

export interface Row extends Place {
  /** As the file had them, so there may be more or fewer than there are columns. */
  cells: Cell[];
  /** What it was decoded from. */
  encoded?: EncodedRow;
}

/**
 * A row as the JSON array `[number, line, ...cells]`, with `none` for a cell that it lacks. A block is such rows, one on
 * each line, which lets rows be sliced, sorted and stored by whoever has no need to parse them.
 */
export type EncodedRow = string;

const NEWLINE = Buffer.from('\n');
const ZERO = '0'.charCodeAt(0);

export function encodeRow({ number, line, cells }: Row): EncodedRow {
  return `[${number},${line}${blockCells(cells)}]`;
}

/** A row in the place of `input`. It often starts with all the input's cells, and their text is then used again. */
export function encodeInPlaceOf(input: Row, cells: Cell[]): EncodedRow {
  const { number, line, encoded, cells: own } = input;
  const startsAlike = encoded !== undefined && own.length <= cells.length && own.every((it, at) => it === cells[at]);
  return startsAlike
    ? `${encoded.slice(0, -1)}${blockCells(cells.slice(own.length))}]`
    : encodeRow({ number, line, cells });
}

/** Each cell as a block holds it, after a comma. */
export function blockCells(cells: readonly Cell[]): string {
  return encodeCells(cells, NONE);
}

/** Each cell as JSON, after a comma. Idempotency keys are hashes of this text, so it must never change. */
export function encodeCells(cells: readonly Cell[], lacking = 'null'): string {
  let text = '';
  for (const cell of cells) text += `,${cell === undefined ? lacking : encodeCell(cell)}`;
  return text;
}

function encodeCell(cell: Exclude<Cell, undefined>): string {
  if (typeof cell === 'string') return textJson(cell);
  if (typeof cell === 'object' && cell?.escaped) return `{"json":"${cell.escaped}"}`;
  return typeof cell === 'number' && Number.isFinite(cell) ? `${cell}` : JSON.stringify(cell);
}

export function decodeRow(encoded: EncodedRow): Row {
  const values = parseOwnJson(encoded) as [number, number, ...Cell[]];
  return { number: values[0], line: values[1], cells: values.slice(2) };
}

/** For `encodeInPlaceOf`. Its cells must not be changed. */
export function decodeKeepingText(encoded: EncodedRow): Row {
  const { number, line, cells } = decodeRow(encoded);
  return { number, line, cells, encoded };
}

export function rowNumber(encoded: EncodedRow): number {
  let number = 0;
  for (let at = 1, digit; (digit = encoded.charCodeAt(at) - ZERO) >= 0; at++) number = 10 * number + digit;
  return number;
}

/** The same row or result at another place. */
export function movedTo({ number, line }: Place, encoded: EncodedRow): EncodedRow {
  return encoded.replace(/^\[\d+,\d+/, `[${number},${line}`);
}

/** The number of a block's first row. */
export function firstRowOf(block: Buffer): number {
  return rowNumber(block.toString('latin1', 0, block.indexOf(',') + 1));
}

export function lastRowOf(block: Buffer): number {
  return firstRowOf(block.subarray(block.lastIndexOf(NEWLINE) + 1));
}

/** Leaves out those that are empty. */
export function concatBlocks(blocks: readonly Buffer[]): Buffer {
  const filled = blocks.filter(({ length }) => length > 0);
  return filled.length === 1 ? filled[0]! : Buffer.concat(filled.flatMap((block, i) => (i ? [NEWLINE, block] : block)));
}

export function joinBlock(rows: readonly EncodedRow[]): Buffer {
  return Buffer.from(rows.join('\n'));
}

export function splitBlock(block: Uint8Array): EncodedRow[] {
  return block.length === 0 ? [] : Buffer.from(block.buffer, block.byteOffset, block.length).toString().split('\n');
}

/** A row for code that looks only at its numbers and punctuation. */
export type UndecodedRow = ByteString;

export function splitUndecoded(block: Buffer): UndecodedRow[] {
  return block.length === 0 ? [] : block.toString('latin1').split('\n');
}

export function joinUndecoded(rows: readonly UndecodedRow[]): Buffer {
  return Buffer.from(rows.join('\n'), 'latin1');
}

export function decodeBlock(block: Uint8Array): Row[] {
  return splitBlock(block).map(decodeRow);
}
