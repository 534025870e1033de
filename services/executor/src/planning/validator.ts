import { Injectable } from '@nestjs/common';
import type { ValidateRequest, ValidateResponse } from '#contracts/executor';
import { Job } from '#contracts/job';
import { pipeRefusal } from '#connectors/locations/disk/pipes';
import { patternOf } from '#connectors/locations/patterns';
import { InvalidError } from '#platform/errors';
import { Peers } from '#platform/grpc/peers';
import { inputFilesOf } from '#job/jobs/data-paths';
import { filesOf } from '#job/jobs/outputs';
import { batchFile } from '#job/scripts/batch-files';
import { refuseProblems } from '#job/scripts/problems';
import { kindOf } from '#job/kinds/kinds';
import { JobFiles } from '../files/job-files';
import { ServerFiles } from '../files/server-files';
import { withDefaults } from './job-defaults';
import { LoadPlanner } from './load-planner';

/** Finds the mistakes in a job that would otherwise show only once its trigger fires, or the nodes before it have run. */
@Injectable()
export class Validator {
  constructor(
    private readonly jobFiles: JobFiles,
    private readonly files: ServerFiles,
    private readonly loads: LoadPlanner,
    private readonly peers: Peers,
  ) {}

  async validate(
    { job: submitted, inputExists, earlierFiles }: ValidateRequest,
    signal: AbortSignal,
  ): Promise<ValidateResponse> {
    const job = await this.jobFiles.withPaths(withDefaults(submitted ?? Job.create()), 'check');
    await this.jobFiles.withSchemaAndCertificates(job);
    this.loads.validate(job);
    const files = filesOf(job);
    const reading = await this.reading(job, earlierFiles);
    const pipe = inputFilesOf(job.input).find((path) => this.files.isPipe(path));
    if (pipe) throw new InvalidError(pipeRefusal(pipe));
    if (inputExists) for await (const _ of this.files.openEach((await this.files.find(inputFilesOf(job.input))).files));
    if (kindOf(job).runsServerFiles) await this.peers.nextBatchProcessor().vet({ job }, { signal });
    if (!job.script) return { files, ...reading, trainable: false, neverRoutes: false };

    const { check } = await this.peers.nextBatchProcessor().compile({ check: { script: job.script } }, { signal });
    // Type errors wait for the node's own check, which knows the columns.
    if (check?.malformed) refuseProblems(check.problems);
    return {
      files,
      ...reading,
      trainable: check?.outline.some(({ kind, name }) => kind === 'HOOK' && name === 'train') ?? false,
      neverRoutes: check?.routes.length === 0 && !check.computedRoutes,
      moduleState: check?.moduleState,
    };
  }

  private async reading(job: Job, earlierFiles: string[]) {
    const inputs = inputFilesOf(job.input).map((file) => this.files.locate(file));
    const patterns = await Promise.all(inputs.map((path) => patternOf(path, (it) => it)));
    const isRead = (file: string) => inputs.includes(file) || patterns.some((it) => it?.matches(file));
    return {
      readFiles: earlierFiles.filter((file) => isRead(batchFile(file, 1))),
      readsOnlyThose: inputs.length > 0 && inputs.every((path) => earlierFiles.includes(path)),
    };
  }
}
