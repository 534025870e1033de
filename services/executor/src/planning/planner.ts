import { Injectable } from '@nestjs/common';
import { isDeepStrictEqual } from 'node:util';
import type { Binding } from '#contracts/batch_processor';
import { Layout } from '#contracts/dataset';
import type { Plan, PrepareRedriveRequest, PrepareRequest, PrepareResponse } from '#contracts/executor';
import { Input, Job } from '#contracts/job';
import { RouteReport, type LogLine } from '#contracts/run';
import { describeChange, describeChanges, refuseChanges } from '#platform/jobs/changes';
import { outputsOf } from '#platform/jobs/outputs';
import { concatenate } from '../datasets/concatenate';
import { Datasets, type DatasetShape } from '../datasets/datasets';
import type { DatasetRecord } from '../datasets/records';
import { routeId } from '../datasets/route-ids';
import { Snapshots } from '../datasets/snapshots';
import { Tables } from '../datasets/tables';
import { Executions } from '../executions/executions';
import type { ExecutionRecord } from '../executions/records';
import { JobFiles } from '../files/job-files';
import { planPartitions } from '../partitioning/partition-plan';
import { Batches } from '../scripts/batches';
import { Binder, ServiceFault } from './binder';
import { Corrections } from './corrections';
import { EditedInput } from './edited-input';
import { withDefaults } from './job-defaults';
import { RedrivenOutput } from './redriven-output';
import { reshapeOutput } from './reshape-output';

type Ingredients = Pick<Plan, 'sourceDataset' | 'outputDataset' | 'rejectsDataset'> & {
  job: Job;
  binding: Binding;
  input: DatasetRecord;
  dryRun?: boolean;
  limit?: number;
  lastRow?: number;
  log?: LogLine[];
};

/**
 * Makes the plan for a try. Whatever must differ from the try before is built as a new dataset beside the old one,
 * so that starting is a single switch and a plan that is never started has changed nothing.
 */
@Injectable()
export class Planner {
  constructor(
    private readonly executions: Executions,
    private readonly datasets: Datasets,
    private readonly tables: Tables,
    private readonly snapshots: Snapshots,
    private readonly jobFiles: JobFiles,
    private readonly binder: Binder,
    private readonly editedInput: EditedInput,
    private readonly corrections: Corrections,
    private readonly redrivenOutput: RedrivenOutput,
    private readonly batches: Batches,
  ) {}

  async prepare(request: PrepareRequest, signal: AbortSignal): Promise<PrepareResponse> {
    const located = await this.jobFiles.withPaths(withDefaults(request.job ?? Job.create()), request.runId);
    const input = located.input ?? Input.create();
    const source =
      request.from.length > 0
        ? await this.snapshots.ofTable(request.fromName, await concatenate(this.tables, request.from), input, signal)
        : await this.snapshots.ofInput(input, signal);
    const job = { ...located, input: { ...input, text: undefined } };
    const totalRows = await this.datasets.count(source.id);
    let plan;
    try {
      planPartitions(totalRows, job.partition);
      const earlier = await this.executions.find(request.executionId);
      const ingredients =
        (earlier && (await this.goOn(earlier, job, source, request, signal))) ??
        (await this.start(job, source, signal));
      plan = await this.plan({ ...ingredients, dryRun: request.dryRun, limit: request.limit });
      return { plan, totalRows };
    } catch (error) {
      if (error instanceof ServiceFault) return { fault: error.message, totalRows };
      throw error;
    } finally {
      if (plan?.sourceDataset !== source.id && input.dataset === undefined) await this.datasets.delete(source.id);
    }
  }

  async prepareRedrive(
    { executionId, corrections, resume, unlimited }: PrepareRedriveRequest,
    signal: AbortSignal,
  ): Promise<Plan> {
    const earlier = await this.executions.get(executionId);
    const before = await this.executions.planOf(earlier);
    const { job, binding } = before;
    await this.jobFiles.checkOutputs(job);
    if (resume) {
      const input = await this.datasets.get(earlier.inputDataset);
      return this.plan({ ...before, ...(unlimited && { lastRow: 0 }), input, log: earlier.report.log });
    }
    const input = corrections
      ? await this.corrections.apply(earlier, await this.snapshots.ofInput(corrections, signal))
      : await this.datasets.get(earlier.inputDataset);
    // Corrected rows may be the first to show how a column spells its numbers or dates.
    const known = job.grpc
      ? { ...job, grpc: { ...job.grpc, proto: undefined, descriptorSet: binding.descriptorSet } }
      : job;
    const rebound = corrections ? await this.binder.bind(known, input, signal) : binding;
    const rejects = await this.datasets.create(rejectsShape(input));
    const outputDataset = await this.redrivenOutput.of(before);
    return this.plan({ ...earlier, job, binding: rebound, input, outputDataset, rejectsDataset: rejects.id });
  }

  private async start(job: Job, input: DatasetRecord, signal: AbortSignal): Promise<Ingredients> {
    const binding = await this.binder.bind(job, input, signal);
    const output = await this.datasets.create(outputShape(job, binding, input));
    const rejects = await this.datasets.create(rejectsShape(input));
    return { job, binding, input, sourceDataset: input.id, outputDataset: output.id, rejectsDataset: rejects.id };
  }

  /** Undefined where starting over loses nothing. @throws PreconditionError if too much has changed. */
  private async goOn(
    earlier: ExecutionRecord,
    submitted: Job,
    source: DatasetRecord,
    { acceptChanges }: PrepareRequest,
    signal: AbortSignal,
  ): Promise<Ingredients | undefined> {
    const before = await this.executions.planOf(earlier);
    const changes = describeChanges(before.job, submitted);
    const edited = source.digest !== (await this.datasets.get(earlier.sourceDataset)).digest;
    const callsNothing = !before.job.grpc && !before.job.http && !before.job.workflow;
    if (callsNothing && (edited || changes.length > 0)) return undefined;
    const committed = earlier.succeeded > 0;
    if (!committed && changes.length > 0) return undefined;
    if (!acceptChanges) refuseChanges(changes);
    if (edited && committed) await this.editedInput.check(earlier, source);

    const job = committed ? { ...submitted, partition: before.job.partition } : submitted;
    const input = edited ? source : await this.datasets.get(earlier.inputDataset);
    const binding = await this.binder.bind(job, input, signal);
    const [was, now] = [before.binding.outputFields, binding.outputFields];
    if (committed && !acceptChanges && !isDeepStrictEqual(was, now))
      refuseChanges([describeChange('the output', was, now)]);

    const rejects =
      edited && (await this.datasets.create(rejectsShape(input), this.editedInput.standingRejects(earlier, source)));
    return {
      job,
      binding,
      input,
      sourceDataset: edited ? source.id : earlier.sourceDataset,
      outputDataset: await this.outputIn(outputShape(job, binding, input), earlier.outputDataset),
      rejectsDataset: rejects ? rejects.id : earlier.rejectsDataset,
      log: earlier.report.log,
    };
  }

  /** The earlier output, or a copy of it if it has another shape. */
  private async outputIn(shape: DatasetShape, id: string): Promise<string> {
    const output = await this.datasets.get(id);
    if (isDeepStrictEqual({ ...output }, { ...output, ...shape })) return id;
    const pages = reshapeOutput(this.datasets.blocks(id), await this.tables.view(output), shape);
    return (await this.datasets.create(shape, pages)).id;
  }

  private async plan(ingredients: Ingredients): Promise<Plan> {
    const {
      job,
      binding,
      input,
      sourceDataset,
      outputDataset,
      rejectsDataset,
      dryRun = false,
      limit = 0,
      log = [],
    } = ingredients;
    const total = await this.datasets.count(input.id);
    const done = await this.datasets.rowSet([outputDataset, rejectsDataset], { first: 1, last: total });
    const { routes } = await this.datasets.get(outputDataset);

    let { lastRow = 0 } = ingredients;
    let taken = 0;
    for (const row of limit > 0 ? done.missing() : []) {
      lastRow = row;
      if (++taken === limit) break;
    }
    const partitions = planPartitions(total, job.partition);
    const openPartitions = Array.from({ length: partitions.count }, (_, index) => index).filter((index) => {
      const [firstOpen = Infinity] = done.missing(partitions.range(index));
      return firstOpen <= (lastRow || total);
    });

    return {
      job: { ...job, grpc: job.grpc && { ...job.grpc, descriptorSet: undefined } },
      binding,
      columns: input.fields,
      sourceDataset,
      inputDataset: input.id,
      outputDataset,
      rejectsDataset,
      rows: {
        total,
        succeeded: await this.datasets.count(outputDataset),
        rejected: await this.datasets.count(rejectsDataset),
      },
      cancelledRows: await this.batches.cancelledRows(outputDataset, rejectsDataset),
      routes: routes.map(({ name }) =>
        RouteReport.create({ name, dataset: routeId({ dataset: outputDataset, route: name }) }),
      ),
      log,
      skipped: input.layout?.skipped ?? [],
      dryRun,
      lastRow,
      openPartitions,
    };
  }
}

function outputShape(job: Job, { outputFields, openEnded }: Binding, input: DatasetRecord): DatasetShape {
  // A later node reads numbers by the dialect of the file that they came from.
  const layout = Layout.create({ format: input.layout?.format, delimiter: input.layout?.delimiter });
  const shape = { name: 'output', fields: outputFields, openEnded, layout, header: job.output?.header ?? input.header };
  if (!job.script) return { ...shape, kind: 'output' };
  const routes = outputsOf(job).map(({ route, output }) => {
    return { name: route, fields: output.fields, header: output.header ?? input.header };
  });
  return { ...shape, kind: 'routed', routes };
}

function rejectsShape({ fields }: DatasetRecord): DatasetShape {
  return { kind: 'rejects', name: 'rejects', fields, header: true };
}
