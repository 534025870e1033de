import { existsSync } from 'node:fs';
import type { Launch } from '#contracts/package';
import { Input, type Job, type RowcallClient, type Run, type StartOptions, type Workflow } from '#sdk';
import { InvalidError } from '#platform/errors';
import { isPipe, pipeRefusal } from '#connectors/locations/disk/pipes';
import { pathOf } from '#job/job-file/anchor-paths';
import { inputFilesOf, isUrl, STANDARD_STREAM } from '#job/jobs/data-paths';
import { filesOf } from '#job/jobs/outputs';
import { assign } from '#job/workflows/assignments';
import { Package, THIS_MACHINE } from '#job/workflows/package';
import { savePackage } from '#job/workflows/save-package';
import { forServer } from '../jobs/remote-job';
import type { WorkflowFlags } from './workflow-flags';

/** In place of an upload, for a node whose rows the server has already. */
const ARCHIVED = 'archived';

/** A workflow whose files are on this machine, wherever it runs. */
export class WorkflowFile {
  private constructor(
    readonly anchored: Package,
    private readonly launch: Launch,
    private readonly teach?: boolean,
  ) {}

  static async open(path: string, content: Workflow, flags: WorkflowFlags): Promise<WorkflowFile> {
    const assignments = Object.entries(flags.var ?? {}).map(([name, value]) => ({ name, value }));
    const launch = { path, node: flags.node ?? '', assignments };
    const loaded = await Package.load(path, THIS_MACHINE, content);
    assign(loaded.workflow, launch);
    return new WorkflowFile(await loaded.anchored(), launch, flags.teach);
  }

  /** What to submit. For a server, inputs are uploaded, and `keep` names the nodes whose rows will be downloaded. */
  async submission(
    client: RowcallClient,
    remote: boolean,
    { signal, ...choice }: Pick<StartOptions, 'signal' | 'runIdentifier' | 'continueLatest' | 'fresh' | 'dryRun'> = {},
  ): Promise<{ workflow: Workflow; keep: string[] }> {
    const { workflow } = this.anchored;
    const piped = this.anchored
      .jobs()
      .find(({ job }) => [...inputFilesOf(job.input), ...filesOf(job)].includes(STANDARD_STREAM));
    if (piped)
      throw new InvalidError(`${piped.name}: a node of a workflow cannot use "-" for stdin or stdout. Name a file.`);
    if (!remote) return { workflow, keep: [] };

    const options = { node: this.launch.node, teach: this.teach };
    const { nodes } = await client.scheduler.selectNodes({ workflow, options }, { signal });
    const running = this.anchored.jobs().filter(({ name }) => nodes.includes(name));
    const { run: earlier } = await client.scheduler.findRun(
      { workflow, options: { ...choice, ...options } },
      { signal },
    );
    const portable = await this.anchored.withJobs(async ({ name, job: local }) => {
      if (!nodes.includes(name)) return local;
      const pipe = inputFilesOf(local.input).find((file) => isPipe(pathOf(file)));
      if (pipe) throw new InvalidError(`Node ${name}: ${pipeRefusal(pathOf(pipe))}`);
      const isFinished = earlier?.nodes.some((node) => node.name === name && node.state === 'COMPLETED');
      if (isFinished && isArchived(local))
        return reading(ARCHIVED, (await forServer({ ...local, input: undefined })).job, local);
      const { job, upload } = await forServer(local);
      if (!upload) return job;
      const { input, inputName } = upload;
      for (const path of inputFilesOf(local.input).map((file) => pathOf(file))) {
        const writer = running.find((other) => filesOf(other.job).some((file) => pathOf(file) === path));
        if (!writer) continue;
        throw new InvalidError(
          `${path} is written by ${writer.name}, but with --server every input is uploaded first. Pass the rows with \`from\`.`,
        );
      }
      const { id } = await client.upload(input, { name: inputName, settings: job.input, signal });
      return reading(id, job);
    });
    const keep = running.filter(({ job }) => filesOf(job).length > 0).map(({ name }) => name);
    return { workflow: portable.workflow, keep };
  }

  save(run: Run): Promise<string[]> {
    return savePackage(this.launch, run, THIS_MACHINE);
  }
}

function isArchived({ input }: Job): boolean {
  const files = inputFilesOf(input);
  return files.length > 0 && files.every((file) => !isUrl(file) && !/[*?[]/.test(file) && !existsSync(pathOf(file)));
}

function reading(dataset: string, job: Job, { input } = job): Job {
  return { ...job, input: Input.create({ ...input, file: undefined, moreFiles: [], dataset }) };
}
