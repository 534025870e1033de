import { decodeReject } from '#rows/reject';
import { capacityOf } from '../checkpoints/window';
import type { DatasetReader } from '../datasets/dataset-reader';
import type { FullPlan } from '../executions/executions';
import type { Mark } from '../executions/marks';
import type { RowMarks } from '../executions/row-marks';
import { partitionRanges } from '../partitioning/partition-plan';

const REFUSAL =
  /^(BAD_ROW|BAD_VALUE|3\d\d|4(?!09)\d\d|INVALID_ARGUMENT|NOT_FOUND|PERMISSION_DENIED|FAILED_PRECONDITION|OUT_OF_RANGE|UNIMPLEMENTED)$/;

/**
 * Adds what can be inferred about a try whose plan has no history. A refusal there may have followed an attempt that
 * took effect, so it is not marked as one, and its row gets a new key only once it has been refused again.
 */
export async function inferMarks(marks: RowMarks, plan: FullPlan, reader: DatasetReader): Promise<void> {
  const add = (mark: Mark, row: number): void => marks.add({ mark, firstRow: row, lastRow: row, value: '' });
  for await (const rejects of reader.rows(plan.rejectsDataset)) {
    for (const { number, code } of rejects.map(decodeReject)) if (!REFUSAL.test(code)) add('UNCERTAIN', number);
  }

  const { job, rows, outputDataset, rejectsDataset } = plan;
  const size = job.batch?.size ?? 1;
  const done = await reader.rowSet([outputDataset, rejectsDataset], { first: 1, last: rows.total });
  for (const range of partitionRanges(rows.total, job.partition)) {
    let room = capacityOf(job, size) * size;
    for (const row of done.missing(range)) {
      if (room-- === 0) break;
      add('UNRECORDED', row);
    }
  }
}
