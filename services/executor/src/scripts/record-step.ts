import { Between, type EntityManager } from 'typeorm';
import type { ProcessResponse, ScriptBatch } from '#contracts/batch_processor';
import type { LogLine } from '#contracts/run';
import { splitBlock } from '#platform/rows/block';
import { decodeReject } from '#platform/rows/reject';
import { MAX_LOG_LINES } from '#platform/scripts/log';
import { addSamples, type Claim } from '../checkpoints/claims';
import { overBudgetMessage } from '../checkpoints/failure-budget';
import { insertBlocks } from '../datasets/blocks';
import { BlockRecord } from '../datasets/records';
import { beginEnding, failuresOf, type ExecutionRecord } from '../executions/records';
import { saveBatch } from './batches';
import { cancelLimit, cancelMessage, reachesLimit } from './cancel-policy';

const LOG_FULL: LogLine = { line: 0, text: `(The log keeps only its first ${MAX_LOG_LINES} lines.)` };

/**
 * Writes one response of a script inside a checkpoint. Its state has seen every one of its rows, so it is kept whole
 * or not at all. Returns whether it was kept.
 */
export async function recordStep(
  claim: Claim,
  step: ProcessResponse,
  execution: ExecutionRecord,
  db: EntityManager,
): Promise<boolean> {
  const { outputDataset, rejectsDataset } = claim.plan;
  const log = [...execution.report.log, ...step.log];
  execution.report = {
    ...execution.report,
    log: log.length > MAX_LOG_LINES ? [...log.slice(0, MAX_LOG_LINES), LOG_FULL] : log,
  };
  addSamples(execution, step.samples, claim.plan);

  const [succeeded, failed] = [splitBlock(step.succeeded), splitBlock(step.failed)];
  const unaffordable = failed[Math.max(0, claim.budget - failuresOf(execution))];
  if (unaffordable || !step.batch) {
    const reason = unaffordable ? overBudgetMessage(decodeReject(unaffordable), claim.budget) : step.fault;
    beginEnding(execution, 'FAILED', reason);
    return false;
  }

  await insertBlocks(db, outputDataset, [succeeded]);
  await insertBlocks(db, rejectsDataset, [failed]);
  await saveBatch(db, outputDataset, step.batch);
  execution.succeeded += succeeded.length;
  execution.rejected += failed.length;
  if (step.batch.status === 'CANCELLED') await voidBatch(claim, step.batch, execution, db);
  return true;
}

/** Takes back the batch's results. No block reaches across a batch's border, since no step does. */
async function voidBatch({ plan }: Claim, batch: ScriptBatch, execution: ExecutionRecord, db: EntityManager) {
  const takeBack = async (dataset: string): Promise<number> => {
    const where = { dataset, firstRow: Between(batch.firstRow, batch.lastRow) };
    const rows = (await db.sum(BlockRecord, 'rowCount', where)) ?? 0;
    await db.delete(BlockRecord, where);
    return rows;
  };
  execution.succeeded -= await takeBack(plan.outputDataset);
  execution.rejected -= await takeBack(plan.rejectsDataset);
  const limit = cancelLimit(plan.job);
  if (await reachesLimit(db, plan.outputDataset, batch, limit)) {
    beginEnding(execution, 'FAILED', cancelMessage(batch, limit));
  }
}
