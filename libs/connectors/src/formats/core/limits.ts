import { inParts } from '#platform/in-parts';
import { MAX_COLUMNS } from '#rows/column-limit';
import { badInput, badLine } from './bad-input';

const MB = 1024 * 1024;

export const MAX_RECORD_LENGTH = 16 * MB;
/** A workbook's cells refer to its shared text in any order, so all of it is held in memory. */
export const MAX_SHARED_TEXT_BYTES = 256 * MB;

const ALWAYS_UNPACKED_BYTES = 256 * MB;
const MAX_PACKING_RATIO = 200;
const MAX_PAGE_CELLS = 200_000;

export function megabytes(bytes: number): string {
  return `${Math.round(bytes / MB)} MB`;
}

export function checkRecordLength(name: string, line: number, length: number): void {
  if (length > MAX_RECORD_LENGTH) {
    throw badLine(name, line, `the record is longer than the limit of ${megabytes(MAX_RECORD_LENGTH)}.`);
  }
}

export function checkColumnCount(name: string, line: number, count: number): void {
  if (count > MAX_COLUMNS) {
    throw badLine(name, line, `there are more columns than the limit of ${MAX_COLUMNS.toLocaleString('en')}.`);
  }
}

/** Real data shrinks some tenfold. A file that grows far more would let a small upload fill the store. */
export function checkUnpackedSize(name: string, packed: number, unpacked: number): void {
  const limit = Math.max(ALWAYS_UNPACKED_BYTES, packed * MAX_PACKING_RATIO);
  if (unpacked > limit) {
    throw badInput(
      name,
      `it unpacks to more than ${megabytes(limit)}, the limit for its size. Give it uncompressed, as CSV or JSON Lines.`,
    );
  }
}

/** Cuts rows into groups that stay small even once each row is padded to `width` cells. */
export function paddablePages<T>(rows: T[], width: number): Iterable<T[]> {
  return inParts(rows, Math.ceil(MAX_PAGE_CELLS / (width + 1)));
}

export function paddableRows(width: number): number {
  return Math.ceil(MAX_PAGE_CELLS / (width + 1));
}
