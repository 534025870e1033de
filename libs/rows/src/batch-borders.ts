import type { BatchBorders } from '#contracts/batch_processor';
import { rowNumber, type EncodedRow } from './block';

/** The last number that the batch of this row can hold. It depends on no other row, and so is the same on every try. */
export function batchEnd(row: number, { size, firstRow, ends }: BatchBorders): number {
  let last = row + size - 1 - ((row - firstRow) % size);
  for (const end of ends) if (end >= row && end < last) last = end;
  return last;
}

/** Splits rows, which are in order, into their batches. */
export function splitBatches(rows: readonly EncodedRow[], borders: BatchBorders): EncodedRow[][] {
  const batches = [];
  for (let next = 0; next < rows.length;) {
    const first = next++;
    const end = batchEnd(rowNumber(rows[first]!), borders);
    while (next < rows.length && rowNumber(rows[next]!) <= end) next++;
    batches.push(rows.slice(first, next));
  }
  return batches;
}
