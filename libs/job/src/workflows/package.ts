import { realpath } from 'node:fs/promises';
import { basename, dirname, extname, isAbsolute, join } from 'node:path';
import type { Job } from '#contracts/job';
import type { Node, Workflow } from '#contracts/workflow';
import { InvalidError } from '#platform/errors';
import { anchorPaths } from '../job-file/anchor-paths';
import { loadJobFile } from '../job-file/load-job-file';
import type { Keys } from '../job-file/set-value';
import { mapJobs } from '../jobs/map-jobs';
import { variablesInside, type Variables } from './scopes';

/** Packages that each name the next one twice would otherwise multiply without end. */
const MAX_INLINED = 1000;

/** Where packages are kept. */
export interface Storage {
  /** What a leading `/` stands for in a package's path. */
  root: string;
  /** The file to open for a path. @throws InvalidError if it is out of bounds. */
  locate(path: string): string;
}

export const THIS_MACHINE: Storage = { root: '/', locate: (path) => path };

/** A node's job, and where it is written. */
export interface PlacedJob {
  /** As in `Run.nodes`. */
  name: string;
  job: Job;
  file: string;
  keys: Keys;
  /** All that it can see. */
  variables: Variables;
}

/** A workflow file, with the packages that it names inlined. */
export class Package {
  private constructor(
    readonly path: string,
    readonly workflow: Workflow,
    readonly storage: Storage,
  ) {}

  /** `content` is what the file holds, if it has been read already. @throws InvalidError */
  static async load(path: string, storage: Storage, content?: Workflow): Promise<Package> {
    const workflow = content ?? (await readWorkflow(path, storage));
    workflow.name ||= basename(path, extname(path));
    await new Inliner(storage).fill(workflow.nodes, [path]);
    return new Package(path, workflow, storage);
  }

  jobs(): PlacedJob[] {
    const within = (nodes: Node[], prefix: string, outer: Omit<PlacedJob, 'name' | 'job'>): PlacedJob[] =>
      nodes.flatMap((node, index) => {
        const { job } = node;
        const name = prefix + node.name;
        const keys = [...outer.keys, 'nodes', index];
        const variables = variablesInside(node, outer.variables);
        const { file } = outer;
        if (job) return { name, job, file, keys: [...keys, 'job'], variables: { ...job.variables, ...variables } };
        const inner = node.package ? { file: fileOf(node, file, this.storage), keys: [] } : { file, keys };
        return within(node.nodes, `${name}/`, { ...inner, variables });
      });
    return within(this.workflow.nodes, '', { file: this.path, keys: [], variables: this.workflow.variables });
  }

  /** The package with each job replaced. A refusal is told which node it is about. */
  async withJobs(replace: (placed: PlacedJob) => Promise<Job>): Promise<Package> {
    const replacements = new Map<Job, Job>();
    for (const placed of this.jobs()) {
      try {
        replacements.set(placed.job, await replace(placed));
      } catch (cause) {
        throw cause instanceof InvalidError
          ? new InvalidError(`Node ${placed.name}: ${cause.message}`, { cause })
          : cause;
      }
    }
    const workflow = mapJobs(this.workflow, (job) => replacements.get(job) ?? job);
    return new Package(this.path, workflow, this.storage);
  }

  /** Paths are expanded in the process, so variables must have their final values by now. */
  anchored(): Promise<Package> {
    return this.withJobs(async ({ job, file, variables }) => ({
      ...(await anchorPaths({ ...job, variables }, dirname(file), (path) => this.storage.locate(path))),
      variables: job.variables,
    }));
  }
}

class Inliner {
  private inlined = 0;

  constructor(private readonly storage: Storage) {}

  /** `trail` is the files that have led to these nodes, ending with their own. */
  async fill(nodes: Node[], trail: string[]): Promise<void> {
    for (const node of nodes) await (node.package ? this.inline(node, trail) : this.fill(node.nodes, trail));
  }

  private async inline(node: Node, trail: string[]): Promise<void> {
    const outer = trail.at(-1)!;
    if (node.job || node.nodes.length > 0)
      throw new InvalidError(`${outer}: node ${node.name} needs exactly one of job, nodes and package.`);
    if (++this.inlined > MAX_INLINED) throw new InvalidError(`${trail[0]} uses packages over ${MAX_INLINED} times.`);

    const file = fileOf(node, outer, this.storage);
    const { nodes, variables } = await readWorkflow(file, this.storage);
    const [real, ...around] = await Promise.all([file, ...trail].map((path) => realpath(this.storage.locate(path))));
    if (around.includes(real!)) throw new InvalidError(`Packages form a cycle: ${[...trail, file].join(' → ')}.`);
    node.nodes = nodes;
    node.variables = { ...variables, ...node.variables };
    await this.fill(nodes, [...trail, file]);
  }
}

async function readWorkflow(path: string, storage: Storage): Promise<Workflow> {
  const content = await loadJobFile(path, storage.locate(path));
  if ('nodes' in content && content.nodes.length > 0) return content;
  throw new InvalidError(`${path} is not a package, since it has no nodes.`);
}

function fileOf(node: Node, outer: string, { root }: Storage): string {
  return join(isAbsolute(node.package) ? root : dirname(outer), node.package);
}
