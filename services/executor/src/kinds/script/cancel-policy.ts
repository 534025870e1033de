import { LessThan, MoreThan, type EntityManager } from 'typeorm';
import type { Job } from '#contracts/job';
import { BatchRecord } from '../../datasets/records';
import type { BatchSummary } from './batches';

/** How many cancelled batches in a row fail the run. They are counted in input order, whichever ran first. */
export function cancelLimit({ script }: Job): number {
  return script?.onCancelBatch?.continue ? Infinity : (script?.onCancelBatch?.failAfter ?? 1);
}

export function cancelMessage({ firstRow, lastRow, reason }: BatchSummary, limit: number): string {
  const streak = limit > 1 ? ` That makes ${limit} in a row.` : '';
  const wayOut = `To go on past cancelled batches, ${limit > 1 ? 'raise script.onCancelBatch.failAfter' : 'set script.onCancelBatch'}.`;
  return `The script cancelled the batch of rows ${firstRow} to ${lastRow}: ${reason.replace(/[.\s]*$/, '.')}${streak} ${wayOut}`;
}

/** Whether this cancelled batch and its neighbours reach the limit. */
export async function reachesLimit(
  db: EntityManager,
  dataset: string,
  batch: BatchSummary,
  limit: number,
): Promise<boolean> {
  if (limit === 1 || limit === Infinity) return limit === 1;
  const nearest = (order: 'ASC' | 'DESC') =>
    db.find(BatchRecord, {
      select: { dataset: true, firstRow: true, lastRow: true, status: true },
      where: { dataset, firstRow: (order === 'ASC' ? MoreThan : LessThan)(batch.firstRow) },
      order: { firstRow: order },
      take: limit - 1,
    });
  const around = [...(await nearest('DESC')).reverse(), batch, ...(await nearest('ASC'))];
  return (await firstToReach(around, limit)) !== undefined;
}

/** The batch with which a streak of cancelled ones first reaches the limit. */
export async function firstToReach(
  batches: Iterable<BatchSummary> | AsyncIterable<BatchSummary>,
  limit: number,
): Promise<BatchSummary | undefined> {
  let streak = 0;
  let nextRow = 0;
  for await (const batch of batches) {
    // Rows that are not done yet leave a gap.
    if (batch.firstRow !== nextRow) streak = 0;
    streak = batch.status === 'CANCELLED' ? streak + 1 : 0;
    nextRow = batch.lastRow + 1;
    if (streak >= limit) return batch;
  }
  return undefined;
}
