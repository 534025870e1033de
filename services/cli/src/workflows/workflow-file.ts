import type { Launch } from '#contracts/package';
import { Input, type RowcallClient, type Run, type Workflow } from '#sdk';
import { InvalidError } from '#platform/errors';
import { pathOf } from '#platform/job-file/anchor-paths';
import { filesOf } from '#platform/jobs/outputs';
import { assign } from '#platform/workflows/assignments';
import { Package, THIS_MACHINE } from '#platform/workflows/package';
import { savePackage } from '#platform/workflows/save-package';
import { collectFiles, forServer } from '../jobs/remote-job';
import type { WorkflowFlags } from './workflow-flags';

/** A workflow whose files are on this machine, wherever it runs. */
export class WorkflowFile {
  private constructor(
    private readonly anchored: Package,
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

  /** What its runs are known by. */
  get identity(): Pick<Workflow, 'name' | 'variables'> {
    const { name, variables } = this.anchored.workflow;
    return { name, variables };
  }

  /** What to submit. For a server, inputs are uploaded, and `keep` names the nodes whose rows will be downloaded. */
  async submission(
    client: RowcallClient,
    remote: boolean,
    signal?: AbortSignal,
  ): Promise<{ workflow: Workflow; keep: string[] }> {
    const { workflow } = this.anchored;
    if (!remote) return { workflow, keep: [] };

    const options = { node: this.launch.node, teach: this.teach };
    const { nodes } = await client.scheduler.selectNodes({ workflow, options }, { signal });
    const running = this.anchored.jobs().filter(({ name }) => nodes.includes(name));
    const portable = await this.anchored.withJobs(async ({ name, job: local }) => {
      if (!nodes.includes(name)) return local;
      const { job, input } = await forServer(local);
      if (!input) return job;
      const writer = running.find((other) => filesOf(other.job).some((file) => pathOf(file) === input));
      if (writer) {
        throw new InvalidError(
          `${input} is written by ${writer.name}, but with --server every input is uploaded first. Pass the rows with \`from\`.`,
        );
      }
      const { id } = await client.upload(input, { settings: job.input, signal });
      return { ...job, input: Input.create({ ...job.input, file: undefined, dataset: id }) };
    });
    const keep = running.filter(({ job }) => filesOf(job).length > 0).map(({ name }) => name);
    return { workflow: portable.workflow, keep };
  }

  /** The files that its nodes have delivered, also if another node failed. */
  async collectFiles(client: RowcallClient, { result, state, nodes }: Run, remote: boolean): Promise<string[]> {
    if (result !== state) return [];
    const written: string[] = [];
    for (const { name, job } of this.anchored.jobs()) {
      const id = nodes.find((node) => node.name === name)?.run;
      if (!id || filesOf(job).length === 0) continue;
      const handle = client.handle(id);
      written.push(...(await collectFiles(handle, await handle.describe(), job, remote)));
    }
    return written;
  }

  save(run: Run): Promise<string[]> {
    return savePackage(this.launch, run, THIS_MACHINE);
  }
}
