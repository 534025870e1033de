import { Injectable } from '@nestjs/common';
import type { CheckFilesRequest_File } from '#contracts/delivered_file';
import type { Job } from '#contracts/job';
import { ignoreInvalid, PreconditionError } from '#platform/errors';
import { contentOf, digestOf } from '#connectors/locations/file-content';
import { filesOf, withOnlyFiles } from '#job/jobs/outputs';
import { insertNew } from '#platform/store/by-key';
import { Store } from '#platform/store/store';
import { Datasets } from '../datasets/datasets';
import type { DatasetRecord } from '../datasets/records';
import { Snapshots } from '../datasets/snapshots';
import { Views } from '../datasets/views';
import { Executions } from '../executions/executions';
import type { ExecutionRecord } from '../executions/records';
import { ServerFiles } from '../files/server-files';
import { writeTable } from '#connectors/formats/write-table';
import { RouteViews } from '../datasets/routes/route-views';
import { destinationFiles, type Destination } from './destinations';
import { ReplaceableFileRecord } from './records';

type FoundFile = CheckFilesRequest_File;

/**
 * Keeps a later try from replacing a file that has been corrected by hand, or written by a newer run. A file may go if
 * it is older than the run, or holds what the run's results give. Since the next try changes those results, the
 * content of a file that has passed is remembered.
 */
@Injectable()
export class FileGuard {
  constructor(
    private readonly executions: Executions,
    private readonly datasets: Datasets,
    private readonly views: Views,
    private readonly snapshots: Snapshots,
    private readonly routes: RouteViews,
    private readonly files: ServerFiles,
    private readonly store: Store,
  ) {}

  /**
   * Checks the files that the next try of this job would write, but for `except`. One that the job did not name before
   * may go, as on a first try. @throws PreconditionError
   */
  async checkNextTry(earlier: ExecutionRecord, job: Job, except?: string): Promise<void> {
    const before = await this.executions.planOf(earlier);
    const named = filesOf(before.job);
    for (const file of filesOf(job).filter((it) => !named.includes(it))) {
      const content = await contentOf(this.files.locate(file));
      if (content) await this.allow(earlier.id, content.digest);
    }
    // Each file is held against the rows that the earlier try had for it.
    const kept = { ...before, job: withOnlyFiles(before.job, (file) => filesOf(job).includes(file)) };
    const rejects = kept.job.rejects?.file;
    if (rejects && rejects !== except) await this.checkOwn(earlier, { file: rejects, dataset: earlier.rejectsDataset });
    for await (const destination of destinationFiles(this.routes, kept)) await this.checkOwn(earlier, destination);
  }

  /** The digest of the job's rejects file, if its rows are these corrections. */
  async handedIn({ rejects }: Job, corrections: DatasetRecord, signal: AbortSignal): Promise<string | undefined> {
    const content = rejects?.file && (await contentOf(this.files.locate(rejects.file)));
    if (!content) return undefined;
    const rows = await this.snapshots
      .digestOf({ ...corrections.settings!, file: rejects.file }, signal)
      .catch(ignoreInvalid);
    return rows === corrections.digest ? content.digest : undefined;
  }

  /** For a file of the server's. @throws PreconditionError */
  async checkOwn(execution: ExecutionRecord, { file, dataset }: Destination): Promise<void> {
    const content = await contentOf(this.files.locate(file));
    if (content) await this.check(execution, { path: file, dataset, ...content });
  }

  /** @throws PreconditionError */
  async check(execution: ExecutionRecord, file: FoundFile): Promise<void> {
    const key = { execution: execution.id, digest: file.digest };
    if (await this.store.read((db) => db.existsBy(ReplaceableFileRecord, key))) return;
    if ((await this.predates(file, execution)) || (await this.holdsResults(file)))
      return this.allow(execution.id, file.digest);
    const wayOut =
      file.dataset === execution.rejectsDataset
        ? 'If it holds your corrections, give it to "rowcall redrive". Otherwise move or delete it, and try again.'
        : 'Move or delete it, and try again.';
    throw new PreconditionError(
      `${file.path} is not what this run wrote, and would be replaced. It has been edited, or another run has written it. ${wayOut}`,
    );
  }

  async allow(execution: string, digest: string): Promise<void> {
    await this.store.write((db) => insertNew(db, ReplaceableFileRecord, [{ execution, digest }]));
  }

  /** A run is as old as the oldest of its datasets. */
  private async predates({ ageMs }: FoundFile, { sourceDataset, outputDataset }: ExecutionRecord): Promise<boolean> {
    const datasets = await Promise.all(
      [sourceDataset, outputDataset].filter(Boolean).map((id) => this.datasets.get(id)),
    );
    return datasets.every(({ touchedAt }) => this.store.now() - ageMs <= touchedAt);
  }

  private async holdsResults({ path, dataset, digest }: FoundFile): Promise<boolean> {
    for (const exact of [false, true]) {
      const table = await this.views.toWrite(dataset);
      // Results that do not fit the file's format have never been written to it.
      if ((await digestOf(writeTable(path, table, { exact })).catch(ignoreInvalid)) === digest) return true;
    }
    return false;
  }
}
