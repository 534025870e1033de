import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Status } from 'nice-grpc';
import { In } from 'typeorm';
import type { Report } from '#contracts/run';
import { Config } from '#platform/config';
import { Dispatcher, type TaskContext, type TaskKind } from '#platform/dispatch/dispatcher';
import { hasStatus, messageOf, withFullStop } from '#platform/errors';
import { hasSideEffects } from '#job/kinds/kinds';
import { hasEnded, UNFINISHED } from '#job/jobs/states';
import { TOO_MANY_REPLY_KEYS } from '#rows/column-limit';
import { Store } from '#platform/store/store';
import { outlast } from '#platform/timing';
import { Reader } from '#rows/values/precedents';
import { DatasetReader } from '../datasets/dataset-reader';
import { Datasets } from '../datasets/datasets';
import { OutputReader } from '../datasets/output-reader';
import { ExecutionFeed } from '../executions/execution-feed';
import { Executions, Superseded, type FullPlan } from '../executions/executions';
import { ExecutionRecord, MAX_CRASHES } from '../executions/records';
import { record } from '../executions/transitions';
import { DELIVERY_QUEUE, parseTaskId, taskId } from '../executions/task-ids';
import { findDoubts } from '../history/doubt-findings';
import { ScriptFindings } from '../kinds/script/script-findings';
import { Replaced } from '#connectors/databases/driver/database';
import { FileDelivery } from './file-delivery';
import { groupRejects, neverFilled } from './findings';
import { notLoaded, TableDelivery } from './table-delivery';
import { missingList } from './missing-list';
import { Withdrawals } from './withdrawals';
import { judge } from './verdict';

/** Ends a try once its partitions have. Tables come before files, since a database may yet refuse some rows. */
@Injectable()
export class DeliveryTask implements TaskKind, OnApplicationBootstrap {
  readonly name = DELIVERY_QUEUE;
  readonly concurrency = 16;

  constructor(
    private readonly executions: Executions,
    private readonly reader: DatasetReader,
    private readonly datasets: Datasets,
    private readonly outputs: OutputReader,
    private readonly tables: TableDelivery,
    private readonly withdrawals: Withdrawals,
    private readonly files: FileDelivery,
    private readonly scriptFindings: ScriptFindings,
    private readonly feed: ExecutionFeed,
    private readonly dispatcher: Dispatcher,
    private readonly store: Store,
    private readonly config: Config,
  ) {}

  onApplicationBootstrap(): void {
    this.dispatcher.serve(this);
  }

  async unfinished(): Promise<string[]> {
    const where = { state: In(UNFINISHED), owner: this.config.owner, activePartitions: 0 };
    const idle = await this.store.read((db) => db.find(ExecutionRecord, { select: { id: true, try: true }, where }));
    return idle.map((execution) => taskId(execution));
  }

  async perform(task: string, { signal }: TaskContext): Promise<'again' | void> {
    const claimed = await this.executions.change(parseTaskId(task), claim);
    if (!claimed || hasEnded(claimed)) return;
    try {
      if ((await this.deliver(claimed, signal)) !== 'again') return;
    } catch (error) {
      await this.release(claimed, signal);
      throw error;
    }
    await this.release(claimed, signal);
    return 'again';
  }

  /** Takes back the crash that the claim has counted. */
  private async release(claimed: ExecutionRecord, signal: AbortSignal): Promise<void> {
    const uncount = (execution: ExecutionRecord): void => {
      if (execution.deliveries === claimed.deliveries) execution.deliveryCrashes = claimed.deliveryCrashes - 1;
    };
    await outlast(() => this.executions.change(claimed, uncount), signal);
  }

  private async deliver(claimed: ExecutionRecord, signal: AbortSignal): Promise<'again' | void> {
    const plan = await this.executions.planOf(claimed);
    claimed = await this.withdrawals.recordLateFailures(claimed, plan);
    let verdict = judge(claimed, plan, await this.objection(plan));
    const isComplete = verdict.state === 'COMPLETED';
    let ofLoad: Partial<Report> = {};
    let ofFiles: string[] = [];

    const stopped = new AbortController();
    using _ = this.feed.subscribe(claimed, ({ state }) => state !== claimed.state && stopped.abort());
    const interrupted = AbortSignal.any([signal, stopped.signal]);
    const approve = (): Promise<void> => this.requireClaim(claimed);
    try {
      if (plan.load && isComplete) {
        ({ verdict, report: ofLoad } = await this.tables.deliver(claimed, plan, approve, interrupted));
      } else if (plan.load && verdict.state === 'STOPPED' && !claimed.ending) {
        ofLoad = await this.tables.preview(claimed, plan, interrupted);
      }
      if (!plan.dryRun) ofFiles = await this.files.deliver(claimed, plan, verdict, approve, interrupted);
    } catch (error) {
      if (error instanceof Superseded || error instanceof Replaced) return;
      if (interrupted.aborted) return 'again';
      if (hasStatus(error, Status.UNAVAILABLE)) throw error;
      verdict = { state: 'FAILED', message: `${verdict.message} ${messageOf(error)}`.trim() };
    }
    // Calls that succeeded before others failed the run still count, since the load was never reached.
    const hasFailedToLoad =
      plan.load && verdict.state === 'FAILED' && !ofLoad.load && (isComplete || !hasSideEffects(plan.job));
    if (hasFailedToLoad && !plan.dryRun) ofLoad = { ...ofLoad, ...notLoaded(claimed, plan) };
    const found = await this.scriptFindings.addTo(await this.report(claimed.id, plan), plan);
    const report = { ...found, ...ofLoad, warnings: [...found.warnings, ...(ofLoad.warnings ?? [])] };
    const doubts = await findDoubts(this.store, this.reader, claimed, plan);
    if (doubts.left) verdict.message = `${withFullStop(verdict.message)} ${doubts.left}`;
    report.warnings = [...report.warnings, ...ofFiles, ...doubts.warnings];
    const ofInput = new Reader(plan.job.name, 'input').learned(plan.binding.conventions);
    report.precedents = [...ofInput, ...(ofLoad.precedents ?? [])];
    await this.executions.change(claimed, (execution) => {
      if (execution.deliveries !== claimed.deliveries) throw new Superseded();
      execution.report = report;
      record(execution, { type: 'delivered', verdict });
    });
  }

  /** Why the results cannot be delivered, whatever their counts. */
  private async objection(plan: FullPlan): Promise<string | undefined> {
    const each = plan.job.reply?.each;
    const noList = each && (await missingList(this.reader.rows(plan.outputDataset), each));
    if (noList) return noList;
    if (!plan.binding.openEnded) return this.scriptFindings.objection(plan);
    const { replyKeys } = await this.outputs.summary(await this.datasets.get(plan.outputDataset));
    return replyKeys ? undefined : TOO_MANY_REPLY_KEYS;
  }

  /** @throws Superseded if the try has been stopped, or its delivery taken over. */
  private async requireClaim(claimed: ExecutionRecord): Promise<void> {
    const now = await this.executions.get(claimed.id);
    if (now.deliveries !== claimed.deliveries || now.try !== claimed.try) throw new Superseded();
    if (now.state !== claimed.state) throw new Superseded();
  }

  private async report(id: string, plan: FullPlan): Promise<Report> {
    // Read again, since a database may have refused rows that had succeeded when the delivery was claimed.
    const { report, succeeded } = await this.executions.get(id);
    const { outputFields, unverifiedFields } = plan.binding;
    const output = await this.datasets.get(plan.outputDataset);
    const rows = output.kind === 'output' ? (await this.outputs.summary(output)).rows : succeeded;
    const suspects = rows > 0 && !plan.dryRun ? unverifiedFields : [];
    const empty = await neverFilled(this.outputs.blocks(plan.outputDataset), outputFields, suspects);
    return {
      ...report,
      outputRows: rows === succeeded ? undefined : rows,
      reasons: await groupRejects(this.reader.rows(plan.rejectsDataset), plan),
      warnings: [...report.warnings, ...empty.map((field) => `No reply had a value for the output field "${field}".`)],
    };
  }
}

/** A delivery counts as a crash until it shows otherwise, since a dead process reports nothing. */
function claim(execution: ExecutionRecord): void {
  execution.deliveries++;
  if (execution.deliveryCrashes++ < MAX_CRASHES) return;
  const message =
    `A worker died ${MAX_CRASHES} times in a row while it delivered the results, perhaps for lack of memory. ` +
    'The results are kept, and a restart delivers them.';
  record(execution, { type: 'undeliverable', message });
}
