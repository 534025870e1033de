import { In, type EntityManager } from 'typeorm';
import { rowNumber } from '#platform/rows/block';
import { decodeReject } from '#platform/rows/reject';
import { inRowOrder, insertBlocks } from '../datasets/blocks';
import { BlockRecord } from '../datasets/records';
import { beginEnding, type ExecutionRecord } from '../executions/records';
import type { Checkpoint, Rejection } from './checkpoint';
import { addSamples, type Claim, type Commit } from './claims';
import { overBudgetMessage } from './failure-budget';
import { Wall } from './wall';

/** Commits the results of calls, their counts and the charge to the budget together. */
export function recordResults(claim: Claim, checkpoint: Checkpoint, commit: Commit): Promise<void> {
  const { outputDataset, rejectsDataset } = claim.plan;
  const succeeded = inRowOrder(checkpoint.succeeded);

  const insertResults = async (db: EntityManager): Promise<void> => {
    await insertBlocks(db, outputDataset, [succeeded]);
    // One block each, so that any of them can be taken back.
    await insertBlocks(
      db,
      rejectsDataset,
      checkpoint.failures.map(({ rejects }) => rejects),
    );
  };
  const account = async (execution: ExecutionRecord, db: EntityManager): Promise<void> => {
    const wall = new Wall(execution, checkpoint, claim.plan.job.maxRefusalsInARow || Infinity);
    const failures = (await wall.settle(db)).toSorted((a, b) => firstRowOf(a) - firstRowOf(b));
    // Rejecting part of a batch would leave the rest to be called as another.
    let afforded = 0;
    for (const { rows } of failures) {
      if (execution.rejected + rows > claim.budget) break;
      execution.rejected += rows;
      afforded++;
    }
    const unaffordable = failures.slice(afforded);
    wall.remember(failures.slice(0, afforded));
    const [first] = unaffordable;
    if (first) {
      beginEnding(execution, 'FAILED', overBudgetMessage(decodeReject(first.rejects[0]!), claim.budget, first.rows));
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

function firstRowOf({ rejects }: Rejection): number {
  return rowNumber(rejects[0]!);
}
