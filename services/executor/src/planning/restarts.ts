import { Injectable } from '@nestjs/common';
import { isDeepStrictEqual } from 'node:util';
import { Reply, type Job } from '#contracts/job';
import { PreconditionError } from '#platform/errors';
import { describeChange, describeChanges, describeLoadChanges, refuseChanges } from '#job/jobs/changes';
import { maskDatabase } from '#job/jobs/credentials';
import { isSameInput } from '#rows/input-digest';
import { hasSideEffects } from '#job/kinds/kinds';
import { DatasetReader } from '../datasets/dataset-reader';
import { Datasets, type DatasetShape } from '../datasets/datasets';
import type { DatasetRecord } from '../datasets/records';
import { Views } from '../datasets/views';
import { Executions } from '../executions/executions';
import type { ExecutionRecord } from '../executions/records';
import { Binder } from './binder';
import { describeConventionChanges } from './convention-changes';
import { checkEditedInput, standingRejects } from './edited-input';
import type { Ingredients } from './plan-assembler';
import { reshapeOutput } from './reshape-output';
import { outputShape, rejectsShape } from '../datasets/shapes';

interface Terms {
  acceptChanges: boolean;
  /** Whether an earlier try has committed rows to its tables. */
  loaded: boolean;
  /** Whether an earlier node has given more rows, which may bring columns of their own. */
  realigned: boolean;
}

/** Decides what a try that is submitted again keeps of the one before. */
@Injectable()
export class Restarts {
  constructor(
    private readonly executions: Executions,
    private readonly datasets: Datasets,
    private readonly reader: DatasetReader,
    private readonly views: Views,
    private readonly binder: Binder,
  ) {}

  /** The rows that the earlier try got from the same query, which by now might give others. */
  async snapshotOf(earlier: ExecutionRecord, job: Job): Promise<DatasetRecord | undefined> {
    if (job.input?.query === undefined || !earlier.sourceDataset) return undefined;
    const before = await this.executions.planOf(earlier);
    return isDeepStrictEqual(queryOf(before.job), queryOf(job)) ? this.datasets.get(earlier.sourceDataset) : undefined;
  }

  /**
   * How to carry on from an earlier execution. Returns undefined if it has no work worth keeping.
   * @throws PreconditionError if the job or its input has changed too much.
   */
  async goOn(
    earlier: ExecutionRecord,
    submitted: Job,
    source: DatasetRecord,
    { acceptChanges, loaded, realigned }: Terms,
    signal: AbortSignal,
  ): Promise<Ingredients | undefined> {
    const before = await this.executions.planOf(earlier);
    // Correcting how replies are judged is the usual way past a row that was wrongly rejected, so it is no obstacle.
    const changes = describeChanges(before.job, judgedAs(before.job, submitted));
    const rejudged = earlier.succeeded > 0 ? describeChanges(before.job, judgedAs(submitted, before.job)) : [];
    const edited = !isSameInput((await this.datasets.get(earlier.sourceDataset)).digest, source.digest);
    const callsNothing = !hasSideEffects(before.job);
    if (loaded) {
      const others =
        callsNothing && !realigned ? [...changes, ...(edited ? [`${source.name} has been edited`] : [])] : [];
      refuseSecondLoad([...describeLoadChanges(before.job, submitted), ...others]);
    }
    if (callsNothing && (edited || realigned || changes.length > 0)) return undefined;
    const committed = earlier.succeeded > 0 || loaded;
    if (!committed && changes.length > 0) return undefined;
    refuseOtherList(before.job, submitted);
    if (!acceptChanges) refuseChanges(changes);
    if (edited && committed) await checkEditedInput(this.datasets, this.reader, earlier, source);

    // Batches are counted from the start of their partition, and one that was sent must keep its members.
    const job = committed || submitted.batch ? { ...submitted, partition: before.job.partition } : submitted;
    const input = edited ? source : await this.datasets.get(earlier.inputDataset);
    const binding = await this.binder.bind(job, input, signal);
    const [was, now] = [before.binding.outputFields, binding.outputFields];
    const reshaped = realigned || isDeepStrictEqual(was, now) ? [] : [describeChange('the output', was, now)];
    if (committed && !acceptChanges)
      refuseChanges([...reshaped, ...describeConventionChanges(before.binding, binding)]);

    const rejects =
      edited && (await this.datasets.create(rejectsShape(input), standingRejects(this.reader, earlier, source)));
    return {
      job,
      binding: { ...binding, warnings: [...binding.warnings, ...rejudged.map(judgedEarlier)] },
      input,
      sourceDataset: edited ? source.id : earlier.sourceDataset,
      outputDataset: await this.outputIn(outputShape(job, binding, input), earlier.outputDataset, edited),
      rejectsDataset: rejects ? rejects.id : earlier.rejectsDataset,
      batchEnds: realigned ? [] : before.batchEnds,
      log: earlier.report.log,
    };
  }

  /** The earlier output, or a copy of it if it has another shape or if rows that it has withdrawn may get new results. */
  private async outputIn(shape: DatasetShape, id: string, edited: boolean): Promise<string> {
    const output = await this.datasets.get(id);
    if (isDeepStrictEqual({ ...output }, { ...output, ...shape }) && !(edited && output.withdrawn)) return id;
    const view = await this.views.rowView(output, shape.openEnded ? undefined : shape.fields);
    return reshapeOutput(this.datasets, this.reader, id, view, shape);
  }
}

/** The job, with the other's rules for judging replies. */
function judgedAs({ reply: { rejectIf, retryIf } = Reply.create() }: Job, job: Job): Job {
  return { ...job, reply: Reply.create({ ...job.reply, rejectIf, retryIf }) };
}

/** Replies are not kept, so the rows that are done cannot be given the items of another list. */
function refuseOtherList(before: Job, after: Job): void {
  const [was, now] = [before, after].map(({ reply }) => reply?.each ?? '');
  if (was === now) return;
  throw new PreconditionError(
    `${describeChange('reply.each', was, now)}, which the rows that are done cannot follow. Start over with --fresh.`,
  );
}

function judgedEarlier(change: string): string {
  return `${change}. The rows that are done are not judged again.`;
}

function queryOf({ input }: Job): unknown {
  return input && [input.query, input.queryParameters, maskDatabase(input.database)];
}

function refuseSecondLoad(changes: string[]): void {
  if (changes.length === 0) return;
  throw new PreconditionError(
    `Its rows have been loaded, and since then ${changes.join('; ')}. ` +
      'Undo that, or roll its batch back and start over with --fresh.',
  );
}
