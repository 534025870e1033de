import { Between, type EntityManager } from 'typeorm';
import { failuresAllowed, type Claim, type Commit } from '../../checkpoints/claims';
import type { DatasetReader } from '../../datasets/dataset-reader';
import { SegmentRecord, BlockRecord } from '../../datasets/records';
import type { RowRange } from '../../datasets/row-set';
import type { ExecutionRecord } from '../../executions/records';
import type { Segments } from '../../datasets/routes/segments';

/** Undoes in one checkpoint all that has been committed for the partition. Returns how many rows may then fail. */
export async function withdraw(
  claim: Claim,
  commit: Commit,
  reader: DatasetReader,
  segments: Segments,
): Promise<number> {
  const { rows, plan } = claim;
  const dataset = plan.outputDataset;
  let allowed = failuresAllowed(claim);
  if ((await segments.of(dataset, rows).next()).done) return allowed;

  const cancelled = await segments.cancelledRows(dataset, plan.rejectsDataset, rows);
  await commit(async (execution, db) => {
    await takeBack(rows, execution, db);
    await db.delete(SegmentRecord, { dataset, firstRow: Between(rows.first, rows.last) });
    execution.exemptRejects -= cancelled;
    // What hooks other than `consume` have logged has no row, so it stays if another partition may have logged it.
    const stays = ({ row }: { row: number }) => execution.partitions > 1 && (row < rows.first || row > rows.last);
    const { log, samples } = execution.report;
    execution.report = { ...execution.report, log: log.filter(stays), samples: samples.filter(stays) };
    allowed = failuresAllowed({ ...claim, execution });
  });
  return allowed;
}

/** Deletes and uncounts the results and rejects of whole segments. No block reaches across a segment's border. */
export async function takeBack({ first, last }: RowRange, execution: ExecutionRecord, db: EntityManager) {
  const deleteIn = async (dataset: string): Promise<number> => {
    const where = { dataset, firstRow: Between(first, last) };
    const rows = (await db.sum(BlockRecord, 'rowCount', where)) ?? 0;
    await db.delete(BlockRecord, where);
    return rows;
  };
  execution.succeeded -= await deleteIn(execution.outputDataset);
  execution.rejected -= await deleteIn(execution.rejectsDataset);
}
