import type { BatchBorders } from '#contracts/batch_processor';
import type { Store } from '#platform/store/store';
import type { DatasetReader } from '../../datasets/dataset-reader';
import type { RowRange } from '../../datasets/row-set';
import { historyOf } from '../../history/marks';
import { RowMarks } from '../../history/row-marks';
import { settleSent } from '../../history/sent-rows';
import { inWholeBatches } from '../../partitioning/batch-plan';
import { Checkpointer } from './checkpointer';
import { failuresAllowed, type Claim, type Commit } from '../../checkpoints/claims';
import { Recorder } from '../../checkpoints/recorder';
import { Window, type Pace } from '../../checkpoints/window';

interface Attempt {
  claim: Claim;
  /** The partition's rows, as far as the try's limit. */
  range: RowRange;
  borders: BatchBorders;
  pace: Pace;
  commit: Commit;
}

/** The ledger for an attempt at a partition of calls, once whatever a crash left of the attempt before is settled. */
export async function recoverCalls(attempt: Attempt, reader: DatasetReader, store: Store): Promise<Checkpointer> {
  const { claim, range, borders, pace, commit } = attempt;
  const { inputDataset, outputDataset, rejectsDataset } = claim.plan;
  const marks = await RowMarks.read(store, historyOf(claim, claim.plan), claim.rows);
  await settleSent(claim, marks, reader, commit);

  const done = await reader.rowSet([outputDataset, rejectsDataset], range);
  const input = inWholeBatches(reader.rowsExcept(inputDataset, done), borders);
  const exempt = marks.rows('EXEMPT').filter((row) => !done.has(row));
  const window = new Window(pace, borders, done.missing());
  const recorder = new Recorder(claim, marks, commit);
  return new Checkpointer(input, window, marks, recorder, failuresAllowed(claim) + exempt.length);
}
