import { Injectable } from '@nestjs/common';
import { PrepareResponse, type Plan, type PrepareRedriveRequest, type PrepareRequest } from '#contracts/executor';
import { Input, Job } from '#contracts/job';
import { kindOf } from '#job/kinds/kinds';
import { InvalidError } from '#platform/errors';
import { Metrics } from '#platform/metrics';
import { Corrections } from '../corrections/corrections';
import { DatasetReader } from '../datasets/dataset-reader';
import { Datasets } from '../datasets/datasets';
import type { DatasetRecord } from '../datasets/records';
import { Snapshots } from '../datasets/snapshots';
import { FileGuard } from '../delivery/file-guard';
import { Executions } from '../executions/executions';
import type { ExecutionRecord } from '../executions/records';
import { JobFiles } from '../files/job-files';
import { ServerFiles } from '../files/server-files';
import { CarryOver } from '../history/carry-over';
import { Kinds } from '../kinds/kinds';
import { upstreamBatchEnds } from '../kinds/script/upstream-batches';
import { planPartitions } from '../partitioning/partition-plan';
import { asRedriven, withMoves } from '../realigning/going-on';
import { Realigner } from '../realigning/realigner';
import { DatabaseOutage } from '#connectors/databases/connect';
import { refuseEditedRejects } from '#connectors/locations/rejects-file';
import { Binder, ServiceFault } from './binder';
import { describeConventionChanges } from './convention-changes';
import { checkDeclaredColumns } from './declared-columns';
import { withDefaults, withOutageDefaults } from './job-defaults';
import { LoadPlanner } from './load-planner';
import { passThrough } from '../kinds/copy/pass-through';
import { PlanAssembler, type Ingredients } from './plan-assembler';
import { Restarts } from './restarts';
import { outputShape, rejectsShape, sourceDigestOf } from '../datasets/shapes';
import { Segments } from '../datasets/routes/segments';

/**
 * Makes the plan for a try. Whatever must differ from the try before is built as a new dataset beside the old one,
 * so that starting is a single switch and a plan that is never started has changed nothing.
 */
@Injectable()
export class Planner {
  constructor(
    private readonly executions: Executions,
    private readonly datasets: Datasets,
    private readonly reader: DatasetReader,
    private readonly snapshots: Snapshots,
    private readonly files: ServerFiles,
    private readonly jobFiles: JobFiles,
    private readonly fileGuard: FileGuard,
    private readonly binder: Binder,
    private readonly restarts: Restarts,
    private readonly realigner: Realigner,
    private readonly corrections: Corrections,
    private readonly kinds: Kinds,
    private readonly segments: Segments,
    private readonly loads: LoadPlanner,
    private readonly assembler: PlanAssembler,
    private readonly carryOver: CarryOver,
    private readonly metrics: Metrics,
  ) {}

  async prepare(request: PrepareRequest, signal: AbortSignal): Promise<PrepareResponse> {
    const job = await this.jobFiles.withPaths(withDefaults(request.job ?? Job.create()), request.runId);
    this.binder.warmUp(job, signal);
    const earlier = await this.executions.find(request.executionId);
    if (earlier) await this.fileGuard.checkNextTry(earlier, job);
    else if (job.rejects?.file && request.executionId && !request.dryRun)
      await refuseEditedRejects(this.files.locate(job.rejects.file));
    const kept = earlier && (await this.restarts.snapshotOf(earlier, job));
    let source, plan;
    let totalRows = 0;
    try {
      source = kept ?? (await this.snapshots.ofJob(job, request, signal));
      totalRows = await this.datasets.count(source.id);
      planPartitions(totalRows, job.partition);
      const withoutText = { ...job, input: Input.create({ ...job.input, text: undefined }) };
      plan = await this.plan(withoutText, source, earlier, request, signal);
      return { plan, totalRows, inputDigest: source.digest };
    } catch (error) {
      if (error instanceof ServiceFault || error instanceof DatabaseOutage)
        return PrepareResponse.create({ fault: error.message, totalRows });
      throw error;
    } finally {
      const isOwn = !kept && job.input?.dataset === undefined;
      if (source && isOwn && plan?.sourceDataset !== source.id) await this.datasets.delete(source.id);
    }
  }

  async prepareRedrive(
    { executionId, corrections, resume, unlimited, batchSize, maxCost, asTyped }: PrepareRedriveRequest,
    signal: AbortSignal,
  ): Promise<Plan> {
    const earlier = await this.executions.get(executionId);
    const stored = await this.executions.planOf(earlier);
    const before = { ...stored, job: withOutageDefaults(stored.job) };
    const { binding } = before;
    const resized = batchSize ? withBatchSize(before.job, batchSize, earlier) : before.job;
    const job = maxCost ? withMaxCost(resized, maxCost) : resized;
    await this.jobFiles.checkOutputs(job);
    const file = corrections && (await this.corrections.read(corrections, signal));
    const handedIn = file && (await this.fileGuard.handedIn(job, file, signal));
    await this.fileGuard.checkNextTry(earlier, job, handedIn && job.rejects?.file);
    if (resume) {
      const input = await this.datasets.get(earlier.inputDataset);
      const ingredients = { ...before, ...(unlimited && { lastRow: 0 }), input, log: earlier.report.log };
      return this.carryOver.into(await this.assembler.assemble(ingredients), earlier);
    }
    const { input, warnings } = file
      ? await this.corrections.apply(earlier, job, file, asTyped)
      : { input: await this.datasets.get(earlier.inputDataset), warnings: [] };
    if (!corrections) await this.binder.vet(job, signal);
    // Corrected rows may be the first to show how a column spells its numbers or dates.
    const known = kindOf(job).withDescriptors(() => binding.descriptorSet);
    const rebound = corrections ? await this.binder.bind(known, input, signal) : binding;
    const [respelled] = describeConventionChanges(binding, rebound);
    if (respelled) throw new InvalidError(`Spell the corrections as the input does: ${respelled}.`);
    const load = withMoves(await this.loads.planRedrive(earlier, { job, binding: rebound, input }, signal), before);
    const rejects = await this.datasets.create(rejectsShape(input));
    const outputDataset = await this.kinds.workOf(job).outputForRedrive(before);
    const plan = await this.assembler.assemble({
      ...earlier,
      job,
      binding: rebound,
      input,
      outputDataset,
      rejectsDataset: rejects.id,
      batchEnds: before.batchEnds,
      load,
    });
    const carried = await this.carryOver.into(plan, earlier, { redrive: true });
    if (handedIn) await this.fileGuard.allow(earlier.id, handedIn);
    return { ...carried, warnings };
  }

  private async plan(
    submitted: Job,
    source: DatasetRecord,
    earlier: ExecutionRecord | null,
    request: PrepareRequest,
    signal: AbortSignal,
  ): Promise<Plan> {
    const { executionId, acceptChanges, dryRun, limit, partial } = request;
    const before = earlier && (await this.executions.planOf(earlier));
    const job = before && request.realign ? asRedriven(submitted, before.job) : submitted;
    const round = earlier ? await this.loads.committedRounds(earlier, job, signal) : 0;
    const realigned = earlier && request.realign ? await this.realigner.realign(earlier, source, request) : undefined;
    const moves = realigned?.moves;
    const terms = { acceptChanges, loaded: round > 0, realigned: realigned !== undefined };
    const continued = earlier && (await this.restarts.goOn(realigned?.earlier ?? earlier, job, source, terms, signal));
    const ingredients = continued ?? {
      ...(await this.start(job, realigned?.input ?? source, signal)),
      batchEnds: await upstreamBatchEnds(this.datasets, this.segments, request.from, job),
      sourceDataset: source.id,
    };
    const load = withMoves(await this.loads.plan(request, round, ingredients, signal), before, moves);
    // With no execution id, the job is only being checked.
    if (!continued && executionId && limit === 0) {
      await passThrough(this.datasets, this.reader, ingredients, signal);
      this.metrics.rows.inc({ outcome: 'succeeded' }, await this.datasets.count(ingredients.outputDataset));
    }
    // A limit is of new rows. A node that starts over must also give later nodes the rows that they have had.
    const again = limit > 0 && earlier && moves && !continued ? await this.realigner.reachOf(earlier, moves) : 0;
    const plan = await this.assembler.assemble({ ...ingredients, load, dryRun, limit: limit + again, partial });
    return this.carryOver.into(plan, earlier, { moves });
  }

  private async start(job: Job, input: DatasetRecord, signal: AbortSignal): Promise<Ingredients> {
    const binding = await this.binder.bind(job, input, signal);
    checkDeclaredColumns(job, input.fields, binding);
    const output = await this.datasets.create({
      ...outputShape(job, binding, input),
      digest: sourceDigestOf(job, input),
    });
    const rejects = await this.datasets.create(rejectsShape(input));
    return { job, binding, input, sourceDataset: input.id, outputDataset: output.id, rejectsDataset: rejects.id };
  }
}

/** A row with no result may have been sent, and must go again in the same batch to keep its key. */
function withBatchSize(job: Job, size: number, { total, succeeded, rejected }: ExecutionRecord): Job {
  if (!job.batch) throw new InvalidError('A batch size is only for a job that has `batch`.');
  if (succeeded + rejected < total) {
    throw new InvalidError('The batch size can change only once every row has a result. Finish the run first.');
  }
  return withDefaults({ ...job, batch: { ...job.batch, size } });
}

function withMaxCost(job: Job, max: number): Job {
  if (!job.cost) throw new InvalidError('A cost limit is only for a job that has `cost`.');
  if (!(max > 0 && max < Infinity)) throw new InvalidError(`The cost limit is ${max}, and must be above zero.`);
  return { ...job, cost: { ...job.cost, max } };
}
