import { In, type EntityManager } from 'typeorm';
import type { CallSample } from '#contracts/run';
import { rowNumber, type EncodedRow } from '#platform/rows/block';
import { decodeReject } from '#platform/rows/reject';
import { inRowOrder, insertBlocks } from '../datasets/blocks';
import { BlockRecord } from '../datasets/records';
import { beginEnding, type ExecutionRecord } from '../executions/records';
import { addSamples, type Claim, type Commit } from './claims';
import { overBudgetMessage } from './failure-budget';

export interface Checkpoint {
  succeeded: EncodedRow[];
  /** Each is the rows of one call, or one row that could not be sent. */
  failures: EncodedRow[][];
  samples: CallSample[];
  fault: string;
  warning: string;
}

/** Commits the results of calls, their counts and the charge to the budget together. */
export function recordResults(claim: Claim, checkpoint: Checkpoint, commit: Commit): Promise<void> {
  const { outputDataset, rejectsDataset } = claim.plan;
  const succeeded = inRowOrder(checkpoint.succeeded);
  const failures = checkpoint.failures.toSorted((a, b) => firstRowOf(a) - firstRowOf(b));

  const insertResults = async (db: EntityManager): Promise<void> => {
    await insertBlocks(db, outputDataset, [succeeded]);
    // One block each, so that any of them can be taken back.
    await insertBlocks(db, rejectsDataset, failures);
  };
  const account = async (execution: ExecutionRecord, db: EntityManager): Promise<void> => {
    // Rejecting part of a batch would leave the rest to be called as another.
    let afforded = 0;
    for (const { length } of failures) {
      if (execution.rejected + length > claim.budget) break;
      execution.rejected += length;
      afforded++;
    }
    const unaffordable = failures.slice(afforded);
    const [rows] = unaffordable;
    if (rows) {
      beginEnding(execution, 'FAILED', overBudgetMessage(decodeReject(rows[0]!), claim.budget, rows.length));
      await db.delete(BlockRecord, { dataset: rejectsDataset, firstRow: In(unaffordable.map(firstRowOf)) });
    }
    if (checkpoint.fault && execution.state === 'RUNNING') {
      beginEnding(execution, 'FAILED', checkpoint.fault);
      execution.outage = true;
    }
    execution.succeeded += succeeded.length;
    addSamples(execution, checkpoint.samples, claim.plan);
    const { warnings } = execution.report;
    if (checkpoint.warning && !warnings.includes(checkpoint.warning)) {
      execution.report = { ...execution.report, warnings: [...warnings, checkpoint.warning] };
    }
  };
  return commit(account, insertResults);
}

function firstRowOf(rows: EncodedRow[]): number {
  return rowNumber(rows[0]!);
}
