import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Status } from 'nice-grpc';
import { hash } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { In } from 'typeorm';
import type { Report, Run_State } from '#contracts/run';
import { Config } from '#platform/config';
import { Dispatcher, type TaskContext, type TaskKind } from '#platform/dispatch/dispatcher';
import { hasStatus, messageOf } from '#platform/errors';
import { draftPath, writeWholeFile } from '#platform/files/whole-file';
import { UNFINISHED } from '#platform/jobs/states';
import { Store } from '#platform/store/store';
import { failureBudget } from '../checkpoints/failure-budget';
import { Datasets } from '../datasets/datasets';
import { Tables } from '../datasets/tables';
import { ExecutionFeed } from '../executions/execution-feed';
import { Executions, Superseded, type FullPlan } from '../executions/executions';
import { ExecutionRecord, failuresOf } from '../executions/records';
import { DELIVERY_QUEUE, parseTaskId, taskId } from '../executions/task-ids';
import { ServerFiles } from '../files/server-files';
import { ScriptFindings } from '../scripts/script-findings';
import { writeTable } from '../writing/write-table';
import { Destinations, type Destination } from './destinations';
import { groupRejects, neverFilled } from './findings';

interface Verdict {
  state: Run_State;
  message: string;
}

/** Ends a try once its partitions have: writes the rejects in any case, and the output if the run is complete. */
@Injectable()
export class DeliveryTask implements TaskKind, OnApplicationBootstrap {
  readonly name = DELIVERY_QUEUE;
  readonly concurrency = 16;

  constructor(
    private readonly executions: Executions,
    private readonly datasets: Datasets,
    private readonly tables: Tables,
    private readonly destinations: Destinations,
    private readonly scriptFindings: ScriptFindings,
    private readonly files: ServerFiles,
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
    const claimed = await this.executions.change(parseTaskId(task), (execution) => execution.deliveries++);
    if (!claimed) return;
    const plan = await this.executions.planOf(claimed);
    const report = await this.scriptFindings.addTo(await this.report(claimed, plan), plan);
    let verdict = judge(claimed, plan, await this.scriptFindings.objection(plan));

    const stopped = new AbortController();
    using _ = this.feed.subscribe(claimed, ({ state }) => state !== claimed.state && stopped.abort());
    try {
      if (!plan.dryRun) await this.deliver(claimed, plan, verdict, AbortSignal.any([signal, stopped.signal]));
    } catch (error) {
      if (error instanceof Superseded) return;
      if (signal.aborted || stopped.signal.aborted) return 'again';
      if (hasStatus(error, Status.UNAVAILABLE)) throw error;
      verdict = { state: 'FAILED', message: `${verdict.message} ${messageOf(error)}`.trim() };
    }
    await this.executions.change(claimed, (execution) => {
      if (execution.deliveries !== claimed.deliveries) throw new Superseded();
      Object.assign(execution, verdict, { report });
    });
  }

  private async deliver(
    claimed: ExecutionRecord,
    plan: FullPlan,
    { state }: Verdict,
    signal: AbortSignal,
  ): Promise<void> {
    const file = plan.job.rejects?.file;
    const rejects = file ? [{ dataset: plan.rejectsDataset, file }] : [];
    const outputs: Destination[] = [];
    for await (const destination of this.destinations.of(plan)) outputs.push(destination);
    // With its draft gone, a frozen predecessor that wakes has nothing to rename.
    for (const { file } of [...outputs, ...rejects]) {
      for (let earlier = 1; earlier < claimed.deliveries; earlier++) {
        await rm(draftPath(file, draftTag(claimed.id, earlier)), { force: true });
      }
    }
    for (const destination of [...rejects, ...(state === 'COMPLETED' ? outputs : [])]) {
      await this.write(claimed, destination, signal);
    }
  }

  private async write(claimed: ExecutionRecord, { dataset, file }: Destination, signal: AbortSignal): Promise<void> {
    const chunks = writeTable(file, await this.tables.toWrite(dataset));
    async function* bytes(): AsyncGenerator<Uint8Array> {
      for await (const chunk of chunks) {
        signal.throwIfAborted();
        yield chunk;
      }
    }
    await writeWholeFile(this.files.locate(file), bytes(), {
      tag: draftTag(claimed.id, claimed.deliveries),
      approve: async () => {
        const now = await this.executions.get(claimed.id);
        if (now.deliveries !== claimed.deliveries || now.try !== claimed.try) throw new Superseded();
        if (now.state !== claimed.state) throw new Superseded();
      },
    });
  }

  private async report({ report, succeeded }: ExecutionRecord, plan: FullPlan): Promise<Report> {
    const { outputFields, unverifiedFields } = plan.binding;
    const suspects = succeeded > 0 && !plan.dryRun ? unverifiedFields : [];
    const empty = await neverFilled(this.datasets.rows(plan.outputDataset), outputFields, suspects);
    return {
      ...report,
      reasons: await groupRejects(this.datasets.rows(plan.rejectsDataset)),
      warnings: [...report.warnings, ...empty.map((field) => `No reply had a value for the output field "${field}".`)],
    };
  }
}

function judge(execution: ExecutionRecord, plan: FullPlan, objection: string | undefined): Verdict {
  const { ending, message, total, succeeded, rejected } = execution;
  if (ending) return { state: ending, message };
  if (objection) return { state: 'FAILED', message: objection };
  const failures = failuresOf(execution);
  const budget = failureBudget(plan.job, total);
  if (failures > budget) {
    const verb = plan.dryRun ? 'would be' : 'are';
    return { state: 'FAILED', message: `${failures} of the rows ${verb} rejected, and the job allows ${budget}.` };
  }
  if (succeeded + rejected === total) return { state: 'COMPLETED', message: '' };
  if (plan.lastRow > 0) return { state: 'STOPPED', message: 'It reached its limit.' };
  return { state: 'FAILED', message: `The counts do not add up: ${succeeded + rejected} results for ${total} rows.` };
}

function draftTag(executionId: string, delivery: number): string {
  return `${hash('sha256', executionId).slice(0, 12)}-${delivery}`;
}
