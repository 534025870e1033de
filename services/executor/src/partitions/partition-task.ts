import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Status } from 'nice-grpc';
import { Config } from '#platform/config';
import { Dispatcher, type TaskContext } from '#platform/dispatch/dispatcher';
import { hasStatus, messageOf, UnavailableError } from '#platform/errors';
import { Peers } from '#platform/grpc/peers';
import { UNFINISHED } from '#job/jobs/states';
import { Leases } from '#platform/leases';
import { Log } from '#platform/log';
import { Metrics } from '#platform/metrics';
import { decodeRow } from '#rows/block';
import { lineOf } from '#rows/places';
import { SHUTDOWN_GRACE_MS, Store } from '#platform/store/store';
import { outlast } from '#platform/timing';
import { onAbort } from '#platform/waiting';
import { DatasetReader } from '../datasets/dataset-reader';
import type { RowRange } from '../datasets/row-set';
import { ExecutionFeed } from '../executions/execution-feed';
import { Superseded } from '../executions/executions';
import { ExecutionRecord, MAX_CRASHES, PartitionRecord } from '../executions/records';
import { INVOCATION_QUEUE, PARTITION_QUEUE, parseTaskId, taskId, type PartitionRef } from '../executions/task-ids';
import { interruptedWait } from '../executions/waits';
import { JobFiles } from '../files/job-files';
import { bordersOf } from '../partitioning/batch-plan';
import { Stopwatch } from '../progress/stopwatch';
import { Kinds } from '../kinds/kinds';
import { Claims, failuresAllowed, sampleLimit, type Claim, type Commit, type Release } from '../checkpoints/claims';
import { CostMeter } from './cost-meter';
import { Pacer } from './pacer';
import { PartitionStream, ProcessorCrash } from './partition-stream';

/** How long a partition keeps its worker while others wait for one. */
const TURN_MS = 3000;

/** Claims a partition, calls its rows that have no result, and gives it up again. */
@Injectable()
export class PartitionTask implements OnApplicationBootstrap {
  constructor(
    private readonly claims: Claims,
    private readonly reader: DatasetReader,
    private readonly kinds: Kinds,
    private readonly jobFiles: JobFiles,
    private readonly feed: ExecutionFeed,
    private readonly peers: Peers,
    private readonly dispatcher: Dispatcher,
    private readonly leases: Leases,
    private readonly store: Store,
    private readonly config: Config,
    private readonly log: Log,
    private readonly metrics: Metrics,
  ) {}

  onApplicationBootstrap(): void {
    const queues = { [PARTITION_QUEUE]: this.config.maxPartitions, [INVOCATION_QUEUE]: 100_000 };
    for (const [name, concurrency] of Object.entries(queues)) {
      this.dispatcher.serve({
        name,
        concurrency,
        perform: (task, context) => this.perform(task, context),
        unfinished: () => this.unfinished(name),
      });
    }
  }

  private async unfinished(queue: string): Promise<string[]> {
    const partitions = await this.store.read((db) =>
      db
        .createQueryBuilder(ExecutionRecord, 'e')
        .innerJoin(PartitionRecord, 'p', 'p.execution = e.id')
        .select(['e.id AS id', 'e.try AS try', 'p.position AS position'])
        .where('e.state IN (:...states) AND e.owner = :owner', { states: UNFINISHED, owner: this.config.owner })
        .andWhere('e.queue = :queue', { queue })
        .getRawMany<PartitionRef>(),
    );
    return partitions.map((partition) => taskId(partition, partition.position));
  }

  private async perform(task: string, context: TaskContext): Promise<'again' | void> {
    const claim = await this.claims.claim(parseTaskId(task));
    if (!claim) return;
    if (claim.crashes > 0) this.log.info('taking a partition over', { task });
    const release = (how: Release, failure?: string): Promise<boolean> =>
      outlast(() => this.claims.release(claim, how, failure), context.signal);
    try {
      if (this.leases.callerOf(claim.execution) !== 'present')
        throw new UnavailableError('Its caller has yet to return.');
      const how = claim.execution.state === 'RUNNING' ? await this.callRows(claim, context) : 'unfinished';
      if (await release(how)) return 'again';
    } catch (error) {
      if (error instanceof Superseded) return this.log.info('partition was taken over', { task });
      // These wait for the next sweep, so that an outage is not met with a tight loop.
      if (error instanceof ProcessorCrash) await release('crashed');
      else if (hasStatus(error, Status.UNAVAILABLE)) await release('unfinished');
      else await release('unfinished', messageOf(error));
      throw error;
    }
  }

  private async callRows(claim: Claim, { signal, othersWaiting }: TaskContext): Promise<Release> {
    const { plan, execution } = claim;
    const { first, last } = claim.rows;
    const range = { first, last: Math.min(last, plan.lastRow || last) };
    const borders = bordersOf(plan.job, { first, last }, plan.batchEnds);
    const stopwatch = new Stopwatch(this.store);
    const storeLost = new AbortController();
    const checkpoint = this.committer(claim, stopwatch, signal, () => storeLost.abort());
    const cost = plan.dryRun ? undefined : plan.job.cost;
    const meter = cost && new CostMeter(cost, plan.job.ratePeriod, checkpoint, this.store);
    const commit = meter?.commit ?? checkpoint;
    const pace = goesRowByRow(claim) ? { commitInterval: 1, concurrency: 1 } : plan.job;
    const work = this.kinds.workOf(plan.job);
    const ledger = await work.openLedger({ claim, range, borders, pace, commit });
    if (claim.crashes >= MAX_CRASHES) throw new Error(await this.describeCrashes(claim, range));

    const stream = new PartitionStream({
      processor: this.peers.nextBatchProcessor(),
      open: {
        job: await this.jobFiles.withCertificates(plan.job),
        columns: plan.columns,
        files: plan.files,
        binding: plan.binding,
        executionId: claim.id,
        try: claim.try,
        failuresAllowed: ledger.failuresAllowed ?? failuresAllowed(claim),
        // A script's last batch stays open while more rows are to come, so that it drains no partial total.
        lastRow: plan.partial && last === plan.rows.total ? last + 1 : last,
        borders,
        morePartitions:
          staysInProcess(this.config) && claim.position + execution.maxParallel < execution.openPartitions,
        dryRun: plan.dryRun,
        samples: sampleLimit(plan),
        wait: interruptedWait(execution),
      },
      pacer: new Pacer(this.store, claim.id, plan.job),
      meter,
      metrics: this.metrics,
      stopwatch,
      ledger,
      finishesRowsInFlight: work.finishesRowsInFlight,
    });

    if (execution.succeeded > 0) stream.noteSuccess();
    using _shutdown = onAbort(signal, () => stream.halt({ handover: true }));
    // A cancel and a lapsed lease both arrive through the store, so without it no new row is called.
    using _store = onAbort(storeLost.signal, () => stream.stop({ finishRetries: true }));
    using _feed = this.feed.subscribe(execution, (now) => {
      if (now.succeeded > 0) stream.noteSuccess();
      if (now.state !== 'RUNNING' || now.try !== claim.try) stream.halt({ outage: now.outage });
    });
    const giveWay = async (): Promise<void> => {
      if (ledger.startsOver) return;
      if (goesRowByRow(claim) || (await othersWaiting().catch(() => false))) stream.stop({ finishRetries: true });
    };
    using _turn = setInterval(() => void giveWay(), TURN_MS);
    if (await stream.run()) return 'done';
    return stream.hasLostResults ? 'unfinished' : 'stopped';
  }

  /** Results are kept through an outage of the store, so that it repeats no call. */
  private committer(claim: Claim, stopwatch: Stopwatch, shutdown: AbortSignal, onOutage: () => void): Commit {
    let checkpoints = 0;
    return async (edit, options) => {
      const [number, timed] = [++checkpoints, stopwatch.recording(edit)];
      const checkpoint = (): Promise<boolean> => this.claims.checkpoint(claim, number, timed, options);
      if (!(await outlast(checkpoint, shutdown, { graceMs: SHUTDOWN_GRACE_MS, onOutage }))) throw new Superseded();
    };
  }

  private async describeCrashes(claim: Claim, range: RowRange): Promise<string> {
    let lines: string[] = [];
    const { inputDataset, outputDataset, rejectsDataset } = claim.plan;
    const done = await this.reader.rowSet([outputDataset, rejectsDataset], range);
    for await (const rows of this.reader.rowsExcept(inputDataset, done)) {
      lines = rows.slice(0, 20).map((row) => lineOf(decodeRow(row), claim.plan.files));
      if (lines.length > 0) break;
    }
    return `A worker died ${claim.crashes} times in a row on the same rows, which start with those at lines ${lines.join(', ')}.`;
  }
}

/**
 * Whether all of a run's partitions go to this process's own batch-processor. Otherwise one that kept a handler open for the next
 * partition might get none, and so have no way to tell the run that its `teardown` has failed.
 */
function staysInProcess({ store, owner, batchProcessors }: Config): boolean {
  return ('data' in store || owner !== '') && !batchProcessors;
}

/** After two crashes, each call is committed before the next is sent, to find the row that kills the worker. */
function goesRowByRow({ crashes }: Claim): boolean {
  return crashes >= 2;
}
