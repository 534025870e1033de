import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { isDeepStrictEqual } from 'node:util';
import { Not, type EntityManager } from 'typeorm';
import type { Job } from '#contracts/job';
import type { Binding } from '#contracts/batch_processor';
import type { Plan } from '#contracts/executor';
import type { RowCounts } from '#contracts/run';
import { Config } from '#platform/config';
import { Dispatcher } from '#platform/dispatch/dispatcher';
import { InvalidError, NotFoundError } from '#platform/errors';
import { hasEnded } from '#job/jobs/states';
import { Leases } from '#platform/leases';
import { findByKey, insertNew, updateByKey } from '#platform/store/by-key';
import { Store, type Work } from '#platform/store/store';
import { MarkRecord } from './marks';
import { goingOn } from './spending';
import { ExecutionFeed } from './execution-feed';
import { ExecutionRecord, PartitionRecord, PlanRecord, type TryRef } from './records';
import { record } from './transitions';
import { DELIVERY_QUEUE, taskId } from './task-ids';
import { waitsLeft } from './waits';

export type FullPlan = Plan & { job: Job; binding: Binding; rows: RowCounts };

/** Thrown inside a change to roll it back: what it was meant for has ended, or has another owner now. */
export class Superseded extends Error {}

export type Edit = (execution: ExecutionRecord, db: EntityManager) => unknown;

/** The only writer of executions. Every change is one transaction, after which whatever it made ready is dispatched. */
@Injectable()
export class Executions {
  private readonly plans = new LRUCache<string, FullPlan>({ max: 100 });

  constructor(
    private readonly store: Store,
    private readonly dispatcher: Dispatcher,
    private readonly feed: ExecutionFeed,
    private readonly leases: Leases,
    private readonly config: Config,
  ) {}

  find(id: string): Promise<ExecutionRecord | null> {
    return this.store.read((db) => db.findOneBy(ExecutionRecord, { id }));
  }

  async get(id: string): Promise<ExecutionRecord> {
    const execution = await this.find(id);
    if (!execution) throw new NotFoundError(`There is no execution "${id}".`);
    return execution;
  }

  /** The job whose output or rejects these are, if any. */
  async jobBehind(dataset: string): Promise<Job | undefined> {
    const where = [{ outputDataset: dataset }, { rejectsDataset: dataset }];
    const found = await this.store.read((db) =>
      db.findOne(ExecutionRecord, { select: { id: true, try: true }, where }),
    );
    return found ? (await this.planOf(found)).job : undefined;
  }

  async planOf(ref: TryRef): Promise<FullPlan> {
    const cached = this.plans.get(taskId(ref));
    if (cached) return cached;
    const { plan } = await this.store.read((db) => db.findOneByOrFail(PlanRecord, { execution: ref.id }));
    this.plans.set(taskId(ref), fullPlan(plan));
    return fullPlan(plan);
  }

  /** Replaces the stored execution with a new try, unless it is at that try already. */
  async begin(fresh: ExecutionRecord, plan: Plan): Promise<ExecutionRecord> {
    const { id } = fresh;
    return this.commit(async (db) => {
      await insertNew(db, ExecutionRecord, [{ ...fresh, try: 0 }]);
      const before = await db.findOneOrFail(ExecutionRecord, { where: { id }, ...this.store.forUpdate });
      if (before.try >= fresh.try) return [before, before];
      await db.delete(PartitionRecord, { execution: id });
      await db.delete(MarkRecord, { execution: id, history: Not(plan.history) });
      await db.upsert(PlanRecord, { execution: id, plan }, ['execution']);
      const { version, deliveries, nextPermitAt, costPaidUntil } = before;
      const cost = fresh.report.cost && goingOn(fresh.report.cost, before.report.cost);
      const kept = { version, deliveries, nextPermitAt, costPaidUntil, waits: waitsLeft(before) };
      return [before, { ...fresh, ...kept, report: { ...fresh.report, cost } }];
    });
  }

  /**
   * Edits a try that is still going, under its lock. Returns undefined, having changed nothing, if it is superseded.
   * `unlocked` runs first in the same transaction, for large writes that should not keep others waiting.
   */
  async change(ref: TryRef, edit: Edit, unlocked?: Work<void>): Promise<ExecutionRecord | undefined> {
    try {
      return await this.commit(async (db) => {
        await unlocked?.(db);
        const before = await findByKey(db, ExecutionRecord, { id: ref.id }, this.store.forUpdate);
        if (before?.try !== ref.try || hasEnded(before)) throw new Superseded();
        const execution = { ...before };
        await edit(execution, db);
        return [before, execution];
      });
    } catch (error) {
      if (error instanceof Superseded) return undefined;
      throw error;
    }
  }

  private async commit(work: Work<[before: ExecutionRecord, after: ExecutionRecord]>): Promise<ExecutionRecord> {
    const { before, after, ready } = await this.store.write(async (db) => {
      const [before, after] = await work(db);
      if (after === before) return { before, after, ready: [] };
      if (this.leases.callerOf(after) === 'gone') record(after, { type: 'stop', cause: 'LOST_CALLER' });
      const ready = await advance(before, after, db);
      after.version++;
      const keys = Object.keys(after) as (keyof ExecutionRecord)[];
      const changes = keys.filter((key) => !isDeepStrictEqual(after[key], before[key])).map((key) => [key, after[key]]);
      await updateByKey(db, ExecutionRecord, { id: after.id }, Object.fromEntries(changes));
      return { before, after, ready };
    });

    this.feed.publish(after);
    if (after.owner !== this.config.owner || hasEnded(after)) return after;
    const tasks = ready.map((position) => taskId(after, position));
    this.dispatcher.dispatch(after.queue, tasks);
    const justIdle = after.activePartitions === 0 && (before.activePartitions > 0 || before.try !== after.try);
    if (justIdle) this.dispatcher.dispatch(DELIVERY_QUEUE, [taskId(after)]);
    return after;
  }
}

/** Keeps the right partitions active, and returns the positions of those it has added. */
async function advance(before: ExecutionRecord, execution: ExecutionRecord, db: EntityManager): Promise<number[]> {
  const { id, state } = execution;
  if (state !== 'RUNNING') {
    if (state === before.state) return [];
    const dropped = await db.delete(PartitionRecord, {
      execution: id,
      ...(!hasEnded(execution) && { claimed: false }),
    });
    execution.activePartitions -= dropped.affected ?? 0;
    return [];
  }
  const ready: number[] = [];
  while (execution.activePartitions < execution.maxParallel && execution.nextPartition < execution.openPartitions) {
    execution.activePartitions++;
    execution.queuedPartitions++;
    ready.push(execution.nextPartition++);
  }
  const unclaimed = { execution: id, claimed: false, attempt: 0, checkpoints: 0, crashes: 0 };
  const records = ready.map((position) => ({ ...unclaimed, position }));
  if (records.length > 0) await db.insert(PartitionRecord, records);
  return ready;
}

export function fullPlan(plan: Plan | undefined): FullPlan {
  if (!plan?.job || !plan.binding || !plan.rows) throw new InvalidError('The plan is not one that Prepare returned.');
  return plan as FullPlan;
}
