import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { LessThan } from 'typeorm';
import type { RenewLeaseRequest, StartExecutionRequest, StopExecutionRequest } from '#contracts/executor';
import { Report } from '#contracts/run';
import { Chores } from '#platform/chores';
import { Config } from '#platform/config';
import { hasEnded } from '#job/jobs/states';
import { Store } from '#platform/store/store';
import { Wakeup, onAbort } from '#platform/waiting';
import { kindOf } from '#job/kinds/kinds';
import { planPartitions } from '../partitioning/partition-plan';
import { ExecutionFeed } from './execution-feed';
import { Executions, fullPlan } from './executions';
import { ExecutionRecord } from './records';
import { record } from './transitions';
import { INVOCATION_QUEUE, PARTITION_QUEUE } from './task-ids';
import { keepAskedWait } from './waits';

const PROGRESS_MS = 100;

/** Starts, watches and stops executions on the scheduler's behalf. */
@Injectable()
export class Lifecycle implements OnApplicationBootstrap {
  constructor(
    private readonly executions: Executions,
    private readonly feed: ExecutionFeed,
    private readonly store: Store,
    private readonly config: Config,
    private readonly chores: Chores,
  ) {}

  start(request: StartExecutionRequest): Promise<ExecutionRecord> {
    const plan = fullPlan(request.plan);
    const { job, binding, rows, skipped, sourceDataset, inputDataset, outputDataset, rejectsDataset } = plan;
    const execution: ExecutionRecord = {
      id: request.id,
      try: request.try,
      owner: this.config.owner,
      version: 0,
      state: 'RUNNING',
      ending: null,
      stopCause: 'UNSPECIFIED',
      outage: false,
      message: '',
      leaseUntil: request.leaseUntil?.getTime() ?? null,
      ...rows,
      exemptRejects: plan.cancelledRows,
      refusals: null,
      waits: null,
      partitions: planPartitions(rows.total, job.partition).count,
      openPartitions: plan.openPartitions.length,
      nextPartition: 0,
      activePartitions: 0,
      queuedPartitions: 0,
      maxParallel: job.maxParallelPartitions,
      queue: kindOf(job).startsRuns ? INVOCATION_QUEUE : PARTITION_QUEUE,
      nextPermitAt: 0,
      costPaidUntil: 0,
      deliveries: 0,
      deliveryCrashes: 0,
      sourceDataset,
      inputDataset,
      outputDataset,
      rejectsDataset,
      loadedDataset: plan.load?.loadedDataset ?? '',
      report: Report.create({
        mapping: binding.mapping,
        warnings: [...binding.warnings, ...plan.warnings],
        skipped,
        routes: plan.routes,
        log: plan.log,
        cost: job.cost && !plan.dryRun ? { of: job.cost.of, max: job.cost.max } : undefined,
      }),
    };
    return this.executions.begin(execution, plan);
  }

  /** A slow reader skips to the latest state. */
  async *watch(id: string, signal: AbortSignal): AsyncGenerator<ExecutionRecord> {
    let latest = await this.executions.get(id);
    const changed = new Wakeup();
    using _abort = onAbort(signal, () => changed.wake());
    using _feed = this.feed.subscribe(latest, (execution) => {
      latest = execution;
      changed.wake();
    });
    for (;;) {
      const shown = latest;
      yield shown;
      if (hasEnded(shown)) return;
      await changed.until(() => latest !== shown || signal.aborted);
      // Checkpoints can come far faster than anyone looks.
      await changed.untilAtMost(PROGRESS_MS, () => latest.state !== shown.state || signal.aborted);
      signal.throwIfAborted();
    }
  }

  async stop({ cause, message, abandoned, ...ref }: StopExecutionRequest): Promise<void> {
    await this.executions.change(ref, (execution) => {
      if (cause === 'PAUSE') keepAskedWait(execution);
      record(execution, { type: 'stop', cause, message });
      if (abandoned) record(execution, { type: 'abandoned' });
    });
  }

  async renewLease({ id, try: tryNumber, leaseUntil }: RenewLeaseRequest): Promise<void> {
    const until = leaseUntil?.getTime() ?? 0;
    const where = { id, try: tryNumber, leaseUntil: LessThan(until) };
    await this.store.write((db) => db.update(ExecutionRecord, where, { leaseUntil: until }));
  }

  onApplicationBootstrap(): void {
    if (!this.config.owner) this.chores.repeat('checking leases', 1000, () => this.stopUnattended());
  }

  /** Every change checks the lease. This is for a try that makes none, such as one that waits out a backoff. */
  private async stopUnattended(): Promise<void> {
    const where = { state: 'RUNNING', owner: '', leaseUntil: LessThan(Math.floor(this.store.now())) } as const;
    for (const execution of await this.store.read((db) => db.findBy(ExecutionRecord, where))) {
      await this.executions.change(execution, () => {});
    }
  }
}
