import type { EntityManager } from 'typeorm';
import type { ProcessResponse, ScriptBatch as Segment } from '#contracts/batch_processor';
import { insertNew } from '#platform/store/by-key';
import { firstRowOf, rowNumber, splitBlock } from '#rows/block';
import { decodeReject } from '#rows/reject';
import { addSamples, type Claim } from '../../checkpoints/claims';
import { overBudgetMessage } from '../../checkpoints/failure-budget';
import { addToLog } from '../../checkpoints/run-log';
import { blockOf } from '../../datasets/blocks';
import { BlockRecord } from '../../datasets/records';
import { failuresOf, type ExecutionRecord } from '../../executions/records';
import { saveSegments } from '../../datasets/routes/segments';
import { record } from '../../executions/transitions';
import { cancelLimit, cancelMessage, reachesLimit } from './cancel-policy';
import { takeBack } from './withdrawing';

/**
 * Writes responses of a script inside a checkpoint, and returns how many were kept. A response carries the state after
 * all of its rows, so it is kept whole or not at all.
 */
export async function recordSteps(
  claim: Claim,
  steps: ProcessResponse[],
  execution: ExecutionRecord,
  db: EntityManager,
): Promise<number> {
  const { outputDataset, rejectsDataset } = claim.plan;
  // Short segments make many steps, which are written together. Of a segment, only its latest step matters.
  const blocks: BlockRecord[] = [];
  const segments = new Map<number, Segment>();
  const write = async (): Promise<void> => {
    await insertNew(db, BlockRecord, blocks.splice(0));
    await saveSegments(db, outputDataset, [...segments.values()]);
    segments.clear();
  };

  let kept = 0;
  for (const step of steps) {
    addToLog(execution, step.log);
    addSamples(execution, step.samples, claim.plan);
    const failed = splitBlock(step.failed);
    const unaffordable = failed[Math.max(0, claim.budget - failuresOf(execution))];
    if (unaffordable || !step.batch) {
      const reason = unaffordable
        ? overBudgetMessage(decodeReject(unaffordable), claim.plan.files, claim.budget)
        : step.fault;
      record(execution, { type: 'fail', message: reason });
      break;
    }

    const rejected = failed.map(rowNumber);
    const succeeded = numbersIn(step.succeeded, step.batch.lastRow, new Set(rejected));
    if (succeeded.length > 0) blocks.push(blockOf(outputDataset, succeeded, step.succeeded));
    if (rejected.length > 0) blocks.push(blockOf(rejectsDataset, rejected, step.failed));
    segments.set(step.batch.firstRow, step.batch);
    execution.succeeded += succeeded.length;
    execution.rejected += rejected.length;
    kept++;
    if (step.batch.status !== 'CANCELLED') continue;
    await write();
    await voidSegment(claim, step.batch, execution, db);
  }
  await write();
  return kept;
}

/** A step answers consecutive rows, so its results can be stored without being read. */
function numbersIn(results: Buffer, lastRow: number, rejected: Set<number>): number[] {
  if (results.length === 0) return [];
  const numbers: number[] = [];
  for (let row = firstRowOf(results); row <= lastRow; row++) {
    if (!rejected.has(row)) numbers.push(row);
  }
  return numbers;
}

async function voidSegment({ plan }: Claim, segment: Segment, execution: ExecutionRecord, db: EntityManager) {
  await takeBack({ first: segment.firstRow, last: segment.lastRow }, execution, db);
  const limit = cancelLimit(plan.job);
  if (await reachesLimit(db, plan.outputDataset, segment, limit)) {
    record(execution, { type: 'fail', message: cancelMessage(segment, limit) });
  }
}
