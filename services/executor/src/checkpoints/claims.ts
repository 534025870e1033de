import { Injectable } from '@nestjs/common';
import { In, type EntityManager } from 'typeorm';
import type { CallSample } from '#contracts/run';
import { Metrics } from '#platform/metrics';
import { rowNumber, type EncodedRow } from '#platform/rows/block';
import { decodeReject } from '#platform/rows/reject';
import { inRowOrder, insertBlocks } from '../datasets/blocks';
import { BlockRecord } from '../datasets/records';
import { Executions, Superseded, type FullPlan } from '../executions/executions';
import { beginEnding, PartitionRecord, type ExecutionRecord } from '../executions/records';
import type { PartitionRef } from '../executions/task-ids';
import { failureBudget, overBudgetMessage } from './failure-budget';

/** The right to work on a partition, until somebody else claims it. */
export interface Claim extends PartitionRef {
  attempt: number;
  /** Earlier attempts in a row that crashed. */
  crashes: number;
  /** As it was when the claim was made. */
  execution: ExecutionRecord;
  plan: FullPlan;
  budget: number;
}

export interface Checkpoint {
  /** Counts from 1 in each attempt. */
  number: number;
  succeeded: EncodedRow[];
  failed: EncodedRow[];
  samples: CallSample[];
  fault: string;
}

/** How an attempt ended: with every row done, with rows left, or because the processor died under it. */
export type Release = 'done' | 'unfinished' | 'crashed';

export function sampleLimit({ dryRun, lastRow }: FullPlan): number {
  if (dryRun) return 3;
  return lastRow > 0 ? 20 : 0;
}

/** The transactions in a partition's life. Each carries the attempt, so that an owner that was replaced changes nothing. */
@Injectable()
export class Claims {
  constructor(
    private readonly executions: Executions,
    private readonly metrics: Metrics,
  ) {}

  /** Takes the partition from whoever had it. Undefined if it is done, or its try has ended. */
  async claim(ref: PartitionRef): Promise<Claim | undefined> {
    let before!: PartitionRecord;
    const execution = await this.executions.change(ref, async (_, db) => {
      before = await partitionOf(db, ref);
      // An attempt counts as a crash until it shows otherwise, since a dead process reports nothing.
      const changes = { claimed: true, attempt: before.attempt + 1, checkpoints: 0, crashes: before.crashes + 1 };
      await db.update(PartitionRecord, keyOf(ref), changes);
    });
    if (!execution) return undefined;
    if (before.claimed) this.metrics.takeovers.inc();
    const plan = await this.executions.planOf(ref);
    // A dry run lists every bad row, and is judged at its end.
    const budget = plan.dryRun ? execution.total : failureBudget(plan.job, execution.total);
    return { ...ref, attempt: before.attempt + 1, crashes: before.crashes, execution, plan, budget };
  }

  /** Commits results, counts and the charge to the budget together. Safe to repeat. False if the claim is lost. */
  async checkpoint(claim: Claim, checkpoint: Checkpoint): Promise<boolean> {
    const { outputDataset, rejectsDataset } = claim.plan;
    const succeeded = inRowOrder(checkpoint.succeeded);
    const failed = inRowOrder(checkpoint.failed);
    let repeated = false;
    let rejected = 0;

    const insertResults = async (db: EntityManager): Promise<void> => {
      await insertBlocks(db, outputDataset, [succeeded]);
      // One block each, so that any of them can be taken back.
      const rejects = failed.map((row) => [row]);
      await insertBlocks(db, rejectsDataset, rejects);
    };
    const account = async (execution: ExecutionRecord, db: EntityManager): Promise<void> => {
      repeated = (await heldPartition(db, claim)).checkpoints === checkpoint.number;
      if (repeated) throw new Superseded();
      await db.update(PartitionRecord, keyOf(claim), { checkpoints: checkpoint.number, crashes: 0 });

      const unaffordable = failed.slice(Math.max(0, claim.budget - execution.rejected));
      if (unaffordable[0]) {
        beginEnding(execution, 'FAILED', overBudgetMessage(decodeReject(unaffordable[0]), claim.budget));
        await db.delete(BlockRecord, { dataset: rejectsDataset, firstRow: In(unaffordable.map(rowNumber)) });
      }
      if (checkpoint.fault) beginEnding(execution, 'FAILED', checkpoint.fault);
      execution.succeeded += succeeded.length;
      rejected = failed.length - unaffordable.length;
      execution.rejected += rejected;
      const samples = [...execution.report.samples, ...checkpoint.samples].sort((a, b) => a.line - b.line);
      execution.report = { ...execution.report, samples: samples.slice(0, sampleLimit(claim.plan)) };
    };
    if (!(await this.executions.change(claim, account, insertResults))) return repeated;
    this.metrics.rows.inc({ outcome: 'succeeded' }, succeeded.length);
    this.metrics.rows.inc({ outcome: 'rejected' }, rejected);
    return true;
  }

  /** Gives the partition up, failing the try if there is a reason to. Returns whether it needs another attempt. */
  async release(claim: Claim, how: Release, failure?: string): Promise<boolean> {
    let again = false;
    await this.executions.change(claim, async (execution, db) => {
      const { crashes } = await heldPartition(db, claim);
      if (failure) beginEnding(execution, 'FAILED', failure);
      again = how !== 'done' && execution.state === 'RUNNING';
      if (again) {
        const counted = how === 'crashed' ? crashes : Math.max(0, crashes - 1);
        await db.update(PartitionRecord, keyOf(claim), { claimed: false, crashes: counted });
      } else {
        await db.delete(PartitionRecord, keyOf(claim));
        execution.activePartitions--;
      }
    });
    return again;
  }
}

function keyOf({ id, position }: PartitionRef): Pick<PartitionRecord, 'execution' | 'position'> {
  return { execution: id, position };
}

async function partitionOf(db: EntityManager, ref: PartitionRef): Promise<PartitionRecord> {
  const partition = await db.findOneBy(PartitionRecord, keyOf(ref));
  if (!partition) throw new Superseded();
  return partition;
}

async function heldPartition(db: EntityManager, claim: Claim): Promise<PartitionRecord> {
  const partition = await partitionOf(db, claim);
  if (partition.attempt !== claim.attempt) throw new Superseded();
  return partition;
}
