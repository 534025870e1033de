import { createHash, hash } from 'node:crypto';
import type { Precedent } from '#contracts/dataset';
import type { RecognizeResponse_Relation as Relation } from '#contracts/folder';
import { hasNoValue } from '#rows/cell';
import { BEGINNING, type Position } from '#connectors/growing/read-increment';
import { bytesOf } from '#connectors/locations/core/read-range';
import type { InputRecord } from '#connectors/formats/core/table';
import type { OpenFile } from '#connectors/locations/core/location';
import { checksumOf, OF_NO_BYTES, type Checksum } from '#connectors/growing/checksum';

const BLOCK_BYTES = 64 * 1024;
/** A file up to this long is compared whole whenever it changes. */
const SHORT_FILE_BYTES = 64 << 20;
/** A longer one is compared whole each time that it has grown by this factor. */
const GROWTH_STEP = 1.05;
export const REMEMBERED_ROWS = 100;

/** What has been taken from a file, and enough about it to know it again. */
export interface Cursor {
  position: Position;
  /** A hash of the first and the last block taken. */
  seal: string;
  /** A hash of each of the first rows. */
  marks: string[];
  precedents: Precedent[];
  /** Of the bytes taken. It covers none in a cursor that is older than checksums. */
  checksum: Checksum;
  /** The file's length, and the time of its last change, when it was read. */
  seen?: { size: number; ctimeMs: number };
  /** What a `Sampler` needs to go on. */
  recent: number[];
}

export function encodeCursor(cursor: Cursor): Buffer {
  return Buffer.from(JSON.stringify(cursor));
}

export function decodeCursor(bytes: Buffer): Cursor {
  const atTop = { position: BEGINNING, seal: '', marks: [], precedents: [], checksum: OF_NO_BYTES, recent: [] };
  return { ...atTop, ...(bytes.length > 0 && (JSON.parse(bytes.toString()) as Cursor)) };
}

/** The parts of a cursor that know the bytes up to a position again. */
export async function bytesTaken(
  file: OpenFile,
  position: Position,
  earlier: Checksum,
): Promise<Pick<Cursor, 'position' | 'seal' | 'checksum' | 'seen'>> {
  const { size, ctimeMs } = await file.stat();
  const checksum = await checksumOf(file, position.bytes, earlier);
  return { position, seal: await sealOf(file, position), checksum, seen: { size, ctimeMs } };
}

async function sealOf(file: OpenFile, { bytes }: Position): Promise<string> {
  const seal = createHash('sha256');
  for await (const chunk of bytesOf(file, 0, Math.min(bytes, BLOCK_BYTES))) seal.update(chunk);
  for await (const chunk of bytesOf(file, Math.max(BLOCK_BYTES, bytes - BLOCK_BYTES), bytes)) seal.update(chunk);
  return seal.digest('base64url');
}

/** Whether the file still starts with the bytes that were taken. `whole` has all of them compared in any case. */
export async function continues(file: OpenFile, cursor: Cursor, whole = false): Promise<boolean> {
  const { position, seal, checksum, seen } = cursor;
  if (position.bytes === 0) return true;
  const { size, ctimeMs } = await file.stat();
  if (size < position.bytes || (await sealOf(file, position)) !== seal) return false;
  const isSuspect = seen && (size !== seen.size || ctimeMs !== seen.ctimeMs) && !isSmallAppend(seen.size, size);
  return !(whole || isSuspect) || (await checksumOf(file, checksum.bytes)).crc === checksum.crc;
}

/** Such an append to a long file is judged by the seal, so that following a file costs in step with its length. */
function isSmallAppend(sizeBefore: number, size: number): boolean {
  const stepOf = (bytes: number) => Math.floor(Math.log(bytes) / Math.log(GROWTH_STEP));
  return size > sizeBefore && sizeBefore > SHORT_FILE_BYTES && stepOf(size) === stepOf(sizeBefore);
}

/** Of the values, so that other line ends, quoting or title lines do not disguise a row. */
export function markOf({ cells }: InputRecord): string {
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
