import { createHash, hash } from 'node:crypto';
import type { Precedent } from '#contracts/dataset';
import type { RecognizeResponse_Relation as Relation } from '#contracts/folder';
import { hasNoValue } from '#platform/rows/cell';
import { BEGINNING, type Position } from '../reading/growing/read-increment';
import { bytesOf } from '../reading/growing/stored-text';
import type { SourceFile, SourceRecord } from '../reading/read-table';

const BLOCK_BYTES = 64 * 1024;
export const REMEMBERED_ROWS = 100;

/** What has been taken from a file, and enough about it to know it again. */
export interface Cursor {
  position: Position;
  /** A hash of the first and the last block taken. */
  seal: string;
  /** A hash of each of the first rows. */
  marks: string[];
  precedents: Precedent[];
}

export function encodeCursor(cursor: Cursor): Buffer {
  return Buffer.from(JSON.stringify(cursor));
}

export function decodeCursor(bytes: Buffer): Cursor {
  return bytes.length > 0
    ? (JSON.parse(bytes.toString()) as Cursor)
    : { position: BEGINNING, seal: '', marks: [], precedents: [] };
}

export async function sealOf(file: SourceFile, { bytes }: Position): Promise<string> {
  const seal = createHash('sha256');
  for await (const chunk of bytesOf(file, 0, Math.min(bytes, BLOCK_BYTES))) seal.update(chunk);
  for await (const chunk of bytesOf(file, Math.max(BLOCK_BYTES, bytes - BLOCK_BYTES), bytes)) seal.update(chunk);
  return seal.digest('base64url');
}

export async function continues(file: SourceFile, { position, seal }: Cursor): Promise<boolean> {
  if (position.bytes === 0) return true;
  return (await file.handle.stat()).size >= position.bytes && (await sealOf(file, position)) === seal;
}

/** Of the values, so that other line ends, quoting or title lines do not disguise a row. */
export function markOf({ cells }: SourceRecord): string {
  // In JSON Lines, a key that appears further down pads the rows above it.
  const values = cells.slice(0, cells.findLastIndex((cell) => !hasNoValue(cell)) + 1);
  return hash('sha256', JSON.stringify(values), 'base64url').slice(0, 11);
}

/** How a file of this size, with these first rows, relates to a cursor that it does not continue. */
export function relationOf(marks: string[], size: number, taken: Cursor): Relation {
  if (marks.every((mark, i) => mark === (taken.marks[i] ?? mark))) {
    const shorter =
      marks.length < taken.marks.length || (marks.length < taken.position.rows && size < taken.position.bytes);
    return shorter ? 'BEGINNING' : 'SAME_START';
  }
  const kept = taken.marks.filter((mark) => marks.includes(mark));
  return marks[0] === taken.marks[0] || kept.length * 2 >= taken.marks.length ? 'EDITED' : 'UNRELATED';
}
