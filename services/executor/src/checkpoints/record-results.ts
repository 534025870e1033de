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
  failed: EncodedRow[];
  samples: CallSample[];
  fault: string;
  warning: string;
}

/** Commits the results of calls, their counts and the charge to the budget together. */
export function recordResults(claim: Claim, checkpoint: Checkpoint, commit: Commit): Promise<void> {
  const { outputDataset, rejectsDataset } = claim.plan;
  const succeeded = inRowOrder(checkpoint.succeeded);
  const failed = inRowOrder(checkpoint.failed);

  const insertResults = async (db: EntityManager): Promise<void> => {
    await insertBlocks(db, outputDataset, [succeeded]);
    // One block each, so that any of them can be taken back.
    const rejects = failed.map((row) => [row]);
    await insertBlocks(db, rejectsDataset, rejects);
  };
  const account = async (execution: ExecutionRecord, db: EntityManager): Promise<void> => {
    const unaffordable = failed.slice(Math.max(0, claim.budget - execution.rejected));
    if (unaffordable[0]) {
      beginEnding(execution, 'FAILED', overBudgetMessage(decodeReject(unaffordable[0]), claim.budget));
      await db.delete(BlockRecord, { dataset: rejectsDataset, firstRow: In(unaffordable.map(rowNumber)) });
    }
    if (checkpoint.fault && execution.state === 'RUNNING') {
      beginEnding(execution, 'FAILED', checkpoint.fault);
      execution.outage = true;
    }
    execution.succeeded += succeeded.length;
    execution.rejected += failed.length - unaffordable.length;
    addSamples(execution, checkpoint.samples, claim.plan);
    const { warnings } = execution.report;
    if (checkpoint.warning && !warnings.includes(checkpoint.warning)) {
      execution.report = { ...execution.report, warnings: [...warnings, checkpoint.warning] };
    }
  };
  return commit(account, insertResults);
}
