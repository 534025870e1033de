import type { EntityManager } from 'typeorm';
import { decodeRow } from '#rows/block';
import { encodeReject } from '#rows/reject';
import { insertNew, updateByKey } from '#platform/store/by-key';
import { hasSideEffects, kindOf } from '#job/kinds/kinds';
import { rowsAmong } from '../datasets/row-cursor';
import { clearSent, type Claim, type Commit } from './claims';
import { insertBlocks } from '../datasets/blocks';
import type { DatasetReader } from '../datasets/dataset-reader';
import { historyOf, MarkRecord, NewMarks } from '../executions/marks';
import type { RowMarks } from '../executions/row-marks';

const CUT_OFF = {
  code: 'IN_DOUBT',
  message:
    'It may have been sent and taken effect, but no result was saved. With atMostOnce, only a redrive sends it again.',
};

/** Records that the partition's rows up to `lastRow` may be sent. */
export async function markSent(db: EntityManager, claim: Claim, lastRow: number): Promise<void> {
  if (!hasSideEffects(claim.plan.job)) return;
  const key = { ...historyOf(claim, claim.plan), firstRow: claim.rows.first, mark: 'SENT' } as const;
  if (await updateByKey(db, MarkRecord, key, { lastRow })) return;
  await insertNew(db, MarkRecord, [{ ...key, lastRow, value: '' }]);
}

/**
 * Accounts for the rows that an earlier attempt may have sent and has no result for. They are called again and named in
 * the report, or with `atMostOnce` rejected.
 */
export async function settleSent(claim: Claim, marks: RowMarks, reader: DatasetReader, commit: Commit): Promise<void> {
  const sent = marks.rows('SENT');
  if (sent.length === 0) return;
  const { job, inputDataset, outputDataset, rejectsDataset } = claim.plan;
  const done = await reader.rowSet([outputDataset, rejectsDataset], claim.rows);
  const lost = sent.filter((row) => !done.has(row));
  const rejected = await rowsAmong(reader.rowsExcept(inputDataset, done), job.atMostOnce ? lost : []);
  const rejects = [...rejected.values()].map((row) => [encodeReject(decodeRow(row), CUT_OFF)]);

  const added = new NewMarks().addAll('UNCERTAIN', lost);
  // Invoking a workflow again only finds the run of its row.
  if (!kindOf(job).startsRuns) added.addAll(job.atMostOnce ? 'EXEMPT' : 'REPEATED', lost);
  await commit(
    async (execution, db) => {
      await clearSent(db, claim);
      await added.insert(db, historyOf(claim, claim.plan));
      await insertBlocks(db, rejectsDataset, rejects);
      execution.rejected += rejects.length;
      execution.exemptRejects += rejects.length;
    },
    { isProgress: false },
  );
}
