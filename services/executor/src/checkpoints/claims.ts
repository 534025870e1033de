import { Injectable } from '@nestjs/common';
import { Between, type EntityManager } from 'typeorm';
import type { CallSample } from '#contracts/run';
import { hasSideEffects } from '#job/kinds/kinds';
import { Metrics } from '#platform/metrics';
import { updateByKey } from '#platform/store/by-key';
import type { Work } from '#platform/store/store';
import type { RowRange } from '../datasets/row-set';
import { Executions, Superseded, type Edit, type FullPlan } from '../executions/executions';
import { failuresOf, PartitionRecord, type ExecutionRecord } from '../executions/records';
import { record } from '../executions/transitions';
import type { PartitionRef } from '../executions/task-ids';
import { setWait } from '../executions/waits';
import { historyOf, MarkRecord } from '../executions/marks';
import { planPartitions } from '../partitioning/partition-plan';
import { failureBudget } from './failure-budget';

/** The right to work on a partition, until somebody else claims it. */
export interface Claim extends PartitionRef {
  attempt: number;
  /** Earlier attempts in a row that crashed. */
  crashes: number;
  /** As it was when the claim was made. */
  execution: ExecutionRecord;
  plan: FullPlan;
  /** The partition's rows. */
  rows: RowRange;
  budget: number;
}

export interface CommitOptions {
  /** Runs first in the same transaction, before the execution is locked. */
  unlocked?: Work<void>;
  /** Whether it resets the partition's count of crashes, as new results do. Default true. */
  isProgress?: boolean;
}

/** Makes one checkpoint of an attempt, exactly once and also through an outage of the store. @throws Superseded */
export type Commit = (edit: Edit, options?: CommitOptions) => Promise<void>;

/** How an attempt ended. */
export type Release =
  /** Every row has a result. */
  | 'done'
  /** Rows are left, and all that became of those that were sent has been committed. */
  | 'stopped'
  /** It did not begin, or was ended by an error. */
  | 'unfinished'
  /** The processor died under it. */
  | 'crashed';

export function failuresAllowed({ budget, execution }: Claim): number {
  return Math.max(0, budget - failuresOf(execution));
}

export function sampleLimit({ dryRun, lastRow }: FullPlan): number {
  if (dryRun) return 3;
  return lastRow > 0 ? 20 : 0;
}

export function addSamples(execution: ExecutionRecord, added: CallSample[], plan: FullPlan): void {
  const samples = [...execution.report.samples, ...added].sort((a, b) => a.row - b.row);
  execution.report = { ...execution.report, samples: samples.slice(0, sampleLimit(plan)) };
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
    const execution = await this.executions.change(ref, async (execution, db) => {
      before = await partitionOf(db, ref);
      setWait(execution, ref.position);
      if (!before.claimed) execution.queuedPartitions--;
      // An attempt counts as a crash until it shows otherwise, since a dead process reports nothing.
      const changes = { claimed: true, attempt: before.attempt + 1, checkpoints: 0, crashes: before.crashes + 1 };
      await db.update(PartitionRecord, keyOf(ref), changes);
    });
    if (!execution) return undefined;
    if (before.claimed) this.metrics.takeovers.inc();
    const plan = await this.executions.planOf(ref);
    // A dry run lists every bad row, and is judged at its end.
    const budget = plan.dryRun ? execution.total : failureBudget(plan.job, execution.total);
    const rows = planPartitions(execution.total, plan.job.partition).range(plan.openPartitions[ref.position]!);
    return { ...ref, attempt: before.attempt + 1, crashes: before.crashes, execution, plan, rows, budget };
  }

  /** Makes the attempt's checkpoint of this number, counted from 1. Safe to repeat. False if the claim is lost. */
  async checkpoint(claim: Claim, number: number, edit: Edit, options: CommitOptions = {}): Promise<boolean> {
    const { unlocked, isProgress = true } = options;
    let repeated = false;
    let before!: ExecutionRecord;
    const fenced: Edit = async (execution, db) => {
      const due = { ...keyOf(claim), attempt: claim.attempt, checkpoints: number - 1 };
      if (!(await updateByKey(db, PartitionRecord, due, { checkpoints: number, ...(isProgress && { crashes: 0 }) }))) {
        repeated = (await heldPartition(db, claim)).checkpoints === number;
        throw new Superseded();
      }
      before = { ...execution };
      await edit(execution, db);
    };
    const after = await this.executions.change(claim, fenced, unlocked);
    if (!after) return repeated;
    // A cancelled batch takes rows back, which a counter cannot.
    for (const outcome of ['succeeded', 'rejected'] as const) {
      this.metrics.rows.inc({ outcome }, Math.max(0, after[outcome] - before[outcome]));
    }
    return true;
  }

  /** Gives the partition up, failing the try if there is a reason to. Returns whether it needs another attempt. */
  async release(claim: Claim, how: Release, failure?: string): Promise<boolean> {
    let again = false;
    await this.executions.change(claim, async (execution, db) => {
      const { crashes, claimed } = await heldPartition(db, claim);
      setWait(execution, claim.position);
      if (how === 'done' || how === 'stopped') await clearSent(db, claim);
      if (failure) record(execution, { type: 'fail', message: failure });
      again = how !== 'done' && execution.state === 'RUNNING';
      if (again) {
        const counted = how === 'crashed' ? crashes : Math.max(0, crashes - 1);
        await db.update(PartitionRecord, keyOf(claim), { claimed: false, crashes: counted });
        if (claimed) execution.queuedPartitions++;
      } else {
        await db.delete(PartitionRecord, keyOf(claim));
        execution.activePartitions--;
      }
    });
    return again;
  }
}

/** For when every row that was sent has been accounted for. */
export async function clearSent(db: EntityManager, claim: Claim): Promise<void> {
  if (!hasSideEffects(claim.plan.job)) return;
  const { first, last } = claim.rows;
  await db.delete(MarkRecord, { ...historyOf(claim, claim.plan), firstRow: Between(first, last), mark: 'SENT' });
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
