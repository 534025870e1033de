import { Injectable } from '@nestjs/common';
import { extname } from 'node:path';
import { statOf } from '#connectors/locations/locations';
import { LoadPlan, type LoadContent, type PrepareRequest } from '#contracts/executor';
import type { Job } from '#contracts/job';
import { maskDatabase } from '#job/jobs/credentials';
import { databaseOf, tablesOf } from '#job/jobs/databases';
import { hasEnded } from '#job/jobs/states';
import { isSameInput } from '#rows/input-digest';
import { fileVariables } from '#job/templates/file-variables';
import { variableValues } from '#job/templates/template';
import { hasRoutes, isCopy, keepsState } from '#job/kinds/kinds';
import { DatasetReader } from '../datasets/dataset-reader';
import { Datasets } from '../datasets/datasets';
import { Executions, type FullPlan } from '../executions/executions';
import type { ExecutionRecord } from '../executions/records';
import { addressOf } from '../files/database-address';
import { ServerFiles } from '../files/server-files';
import { ebatchOf } from '../tables/loading/ebatch';
import { updatesRows, type Ebatch } from '../tables/loading/load';
import { withResults } from '../tables/update-fields';
import { originOf } from '../tables/ebatches/origins';
import { destinationsOf, loadOf } from '../tables/job-load';
import { checkLoad, checkSettings } from '../tables/loading/check-load';
import { contentOf } from '../tables/loading/content';
import { committedRounds } from '../tables/loading/ledger';
import { previewOutput } from '../datasets/preview-output';
import type { Ingredients } from './plan-assembler';

type Bound = Pick<Ingredients, 'job' | 'binding' | 'input'>;

/** Checks a job against the tables that it loads, before any call. Each plan is undefined if it loads none. */
@Injectable()
export class LoadPlanner {
  constructor(
    private readonly executions: Executions,
    private readonly datasets: Datasets,
    private readonly reader: DatasetReader,
    private readonly files: ServerFiles,
  ) {}

  /** Checks what needs neither the rows nor the database. */
  validate(job: Job): void {
    if (tablesOf(job).length === 0) return;
    const anyFile = fileVariables('input.csv', { mtime: new Date(), birthtime: new Date() });
    const readsFile = job.input?.file !== undefined || job.input?.dataset !== undefined;
    ebatchFor(job, 'check', readsFile ? anyFile : []);
    checkSettings({ destinations: destinationsOf(job) });
  }

  async plan(request: PrepareRequest, round: number, bound: Bound, signal: AbortSignal): Promise<LoadPlan | undefined> {
    if (tablesOf(bound.job).length === 0) return undefined;
    const { executionId, runId } = request;
    const { job, input } = bound;
    const ebatch = ebatchFor(job, runId, await this.fileVariables(bound));
    const origin =
      job.input?.file && !input.layout?.files.length
        ? await originOf(this.files, job.input.file)
        : input.layout?.origin;
    const content = await this.contentOf(request, bound);
    const earlier = await this.executions.find(executionId);
    const loaded = earlier && loadedBy(earlier, await this.executions.planOf(earlier), round);
    return this.check(
      executionId,
      LoadPlan.create({ runId, round, ebatch, origin, content, ...loaded }),
      bound,
      signal,
    );
  }

  async planRedrive(earlier: ExecutionRecord, bound: Bound, signal: AbortSignal): Promise<LoadPlan | undefined> {
    const before = await this.executions.planOf(earlier);
    if (!before.load) return undefined;
    const round = await this.committedRounds(earlier, bound.job, signal);
    return this.check(earlier.id, { ...before.load, round, ...loadedBy(earlier, before, round) }, bound, signal);
  }

  /** Only the database knows, since a process can die between its commit there and its note of that here. */
  async committedRounds(earlier: ExecutionRecord, job: Job, signal: AbortSignal): Promise<number> {
    const before = await this.executions.planOf(earlier);
    if (!before.load) return 0;
    // The password may have been changed since.
    const isSame = maskDatabase(databaseOf(job)) === maskDatabase(databaseOf(before.job));
    const owner = { id: earlier.id, attempt: earlier.deliveries + (hasEnded(earlier) ? 1 : 0) };
    return committedRounds(addressOf(isSame ? job : before.job, 'output', this.files), owner, signal);
  }

  private async check(id: string, plan: LoadPlan, bound: Bound, signal: AbortSignal): Promise<LoadPlan> {
    const { job, binding, input } = bound;
    const total = await this.datasets.count(input.id);
    const source = { fields: input.fields, rows: () => this.reader.rows(input.id), total };
    const destinations = destinationsOf(job).map((destination) => {
      // An update's key can be checked even while the keys of its replies are not known.
      const isKnown = !hasRoutes(job) && (!binding.openEnded || destination.update);
      return isKnown ? withResults(destination, previewOutput(this.reader, bound), bound, source) : destination;
    });
    const load = loadOf({ id, total }, bound, plan, input, this.files);
    // An update's fields go on with the input's columns. What only a reply fills has no values yet.
    const clues = [...binding.outputColumns, ...input.fields.keys()].map((at) =>
      at < 0 ? [] : (input.clues?.[at] ?? null),
    );
    const [conventions = {}] = await checkLoad({ ...load, destinations }, signal, clues);
    return { ...plan, conventions: isCopy(job) ? conventions : {} };
  }

  private async contentOf(request: PrepareRequest, { job, binding, input }: Bound): Promise<LoadContent | undefined> {
    const { executionId, previousExecutionId, previousInputDigest } = request;
    const digest = contentOf(job, binding, input.digest);
    if (!digest) return undefined;
    // A run that was started fresh is continued without that flag.
    const fresh = request.fresh || Boolean((await this.planOf(executionId))?.load?.content?.fresh);
    const previous = await this.planOf(previousExecutionId);
    const isSame =
      previous &&
      isSameInput(previousInputDigest, input.digest) &&
      contentOf(previous.job, previous.binding, input.digest) === digest;
    return { digest, fresh, sameAs: isSame ? previousExecutionId : '' };
  }

  private async planOf(id: string): Promise<FullPlan | undefined> {
    const execution = await this.executions.find(id);
    return execution ? this.executions.planOf(execution) : undefined;
  }

  private async fileVariables({ job, input }: Bound): Promise<Iterable<[string, string]>> {
    const { file, dataset } = job.input ?? {};
    if (file) {
      const path = this.files.locate(file);
      return fileVariables(path, await statOf(path));
    }
    // Uploads that are not named like files would all share one ebatch.
    return dataset !== undefined && extname(input.name) ? fileVariables(input.name) : [];
  }
}

/** What is in the tables: the results of the try before if it committed, else those that it found there. */
function loadedBy({ succeeded }: ExecutionRecord, { load, job, outputDataset }: FullPlan, round: number) {
  if (load && round > load.round) return { loadedRows: succeeded, loadedDataset: keepsState(job) ? outputDataset : '' };
  return { loadedRows: load?.loadedRows ?? 0, loadedDataset: load?.loadedDataset ?? '' };
}

/** The job's variables win, since a trigger knows more of a file than its path tells. */
function ebatchFor(job: Job, runId: string, ofFile: Iterable<[string, string]>): Ebatch | undefined {
  const variables = new Map([...ofFile, ...variableValues(job.variables)]);
  return ebatchOf(job.ebatch, { jobName: job.name, runId, variables, updates: destinationsOf(job).some(updatesRows) });
}
