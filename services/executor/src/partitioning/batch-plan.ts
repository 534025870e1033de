import type { BatchBorders } from '#contracts/batch_processor';
import type { InputFile } from '#contracts/dataset';
import type { Plan } from '#contracts/executor';
import type { Job } from '#contracts/job';
import { keepsState } from '#job/kinds/kinds';
import { InvalidError } from '#platform/errors';
import { batchEnd } from '#rows/batch-borders';
import { decodeRow, rowNumber, type EncodedRow } from '#rows/block';
import { lineOf } from '#rows/places';
import type { RowRange } from '../datasets/row-set';

/** A batch travels to its processor in one message, which this many characters always fit. */
const MAX_BATCH_CHARS = 32 << 20;

export function bordersOf({ batch }: Job, partition: RowRange, batchEnds: number[]): BatchBorders {
  return { size: batch?.size ?? 1, firstRow: partition.first, ends: [...batchEnds, partition.last] };
}

/**
 * Settles where a try stops, given the row at which its limit is reached, so that no batch changes its members. A
 * limit cuts a batch short, and the cut stays for later tries. A batch that an earlier try may have sent is left whole.
 */
export function planLastRow(
  job: Job,
  partitions: RowRange[],
  { lastRow, batchEnds }: Pick<Plan, 'lastRow' | 'batchEnds'>,
): Pick<Plan, 'lastRow' | 'batchEnds'> {
  if (!job.batch) return { lastRow, batchEnds: keepsState(job) ? batchEnds : [] };
  const reach = lastRow || (partitions.at(-1)?.last ?? 0);
  if (batchEnds.every((end) => end < reach)) return { lastRow, batchEnds: [...batchEnds, reach] };
  if (!lastRow) return { lastRow, batchEnds };
  const partition = partitions.find(({ last }) => last >= lastRow)!;
  return { lastRow: batchEnd(lastRow, bordersOf(job, partition, batchEnds)), batchEnds };
}

/** The same rows, in pages that hold only whole batches. */
export async function* inWholeBatches(
  pages: AsyncIterable<EncodedRow[]>,
  borders: BatchBorders,
  files?: InputFile[],
): AsyncGenerator<EncodedRow[]> {
  let held: EncodedRow[] = [];
  for await (const page of pages) {
    if (page.length === 0) continue;
    const rows = held.concat(page);
    const unfinished = batchEnd(rowNumber(rows.at(-1)!) + 1, borders);
    if (held[0]) refuseOversized(rows, batchEnd(rowNumber(held[0]), borders), files);
    held = rows.splice(rows.findLastIndex((row) => batchEnd(rowNumber(row), borders) < unfinished) + 1);
    yield rows;
  }
  yield held;
}

/** Looks at the first batch of these rows, which ends at `end`. */
function refuseOversized(rows: EncodedRow[], end: number, files: InputFile[] | undefined): void {
  const batch = rows.filter((row) => rowNumber(row) <= end);
  if (batch.length === 1 || batch.reduce((chars, row) => chars + row.length, 0) <= MAX_BATCH_CHARS) return;
  throw new InvalidError(
    `The batch that starts at line ${lineOf(decodeRow(batch[0]!), files)} is larger than ${MAX_BATCH_CHARS >> 20} MB. Lower batch.size.`,
  );
}
