import { LessThan, MoreThan, type EntityManager } from 'typeorm';
import type { Job } from '#contracts/job';
import { withFullStop } from '#platform/errors';
import { SegmentRecord } from '../../datasets/records';
import type { SegmentSummary } from '../../datasets/routes/segments';

/** How many cancelled segments in a row fail the run. They are counted in input order, whichever ran first. */
export function cancelLimit({ script }: Job): number {
  return script?.onCancelBatch?.continue ? Infinity : (script?.onCancelBatch?.failAfter ?? 1);
}

export function cancelMessage({ firstRow, lastRow, reason }: SegmentSummary, limit: number): string {
  const streak = limit > 1 ? ` That makes ${limit} in a row.` : '';
  const wayOut = `To go on past cancelled batches, ${limit > 1 ? 'raise script.onCancelBatch.failAfter' : 'set script.onCancelBatch'}.`;
  return `The script cancelled the batch of rows ${firstRow} to ${lastRow}: ${withFullStop(reason)}${streak} ${wayOut}`;
}

/** Whether this cancelled segment and its neighbours reach the limit. */
export async function reachesLimit(
  db: EntityManager,
  dataset: string,
  segment: SegmentSummary,
  limit: number,
): Promise<boolean> {
  if (limit === 1 || limit === Infinity) return limit === 1;
  const nearest = (order: 'ASC' | 'DESC') =>
    db.find(SegmentRecord, {
      select: { dataset: true, firstRow: true, lastRow: true, status: true },
      where: { dataset, firstRow: (order === 'ASC' ? MoreThan : LessThan)(segment.firstRow) },
      order: { firstRow: order },
      take: limit - 1,
    });
  const around = [...(await nearest('DESC')).reverse(), segment, ...(await nearest('ASC'))];
  return (await firstToReach(around, limit)) !== undefined;
}

/** The segment with which a streak of cancelled ones first reaches the limit. */
export async function firstToReach(
  segments: Iterable<SegmentSummary> | AsyncIterable<SegmentSummary>,
  limit: number,
): Promise<SegmentSummary | undefined> {
  let streak = 0;
  let nextRow = 0;
  for await (const segment of segments) {
    // Rows that are not done yet leave a gap.
    if (segment.firstRow !== nextRow) streak = 0;
    streak = segment.status === 'CANCELLED' ? streak + 1 : 0;
    nextRow = segment.lastRow + 1;
    if (streak >= limit) return segment;
  }
  return undefined;
}
