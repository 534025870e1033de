import type { Definition } from '#contracts/definition';
import { Input, Job } from '#contracts/job';
import type { Trigger } from '#contracts/trigger';
import { Workflow } from '#contracts/workflow';
import { InvalidError } from '#platform/errors';
import { presentable, presentableWorkflow } from '#job/jobs/credentials';
import { outputsOf } from '#job/jobs/outputs';
import { flatten, hasInput } from '../workflows/flatten';

type Variables = Job['variables'];

/** What triggers need to know about a definition, whatever its kind. */
export interface Contents {
  name: string;
  triggers: Trigger[];
  /** Every job in it. */
  jobs: Job[];
  /** How watched files are read. */
  settings: Input;
  /** Whether it has rows without being handed any. */
  hasInput: boolean;
  /** The templates of the files that it writes, by their keys, with the variables that they know. */
  outputs: { key: string; template: string; variables: Variables }[];
  /** As it may be shown. */
  masked: Definition;
  /** What a firing runs: with more variables, and over a dataset if it brings one. */
  toRun(variables: Variables, dataset: string): Job | Workflow;
}

export function contentsOf({ job, workflow }: Definition): Contents {
  if (workflow) return ofWorkflow(workflow);
  if (job) return ofJob(job);
  throw new InvalidError('The definition has neither a job nor a workflow.');
}

function ofJob(job: Job): Contents {
  const { name, triggers, variables } = job;
  return {
    name,
    triggers,
    jobs: [job],
    settings: settingsOf(job),
    hasInput: hasInput(job),
    outputs: filesOf(job, ''),
    masked: { job: presentable(job) },
    toRun: (more, dataset) => ({ ...fedWith(job, dataset), triggers: [], variables: { ...variables, ...more } }),
  };
}

/** A watched file's rows go to the top-level nodes that have none of their own. */
function ofWorkflow(workflow: Workflow): Contents {
  const { name, triggers, variables, nodes } = workflow;
  const entries = nodes.filter(({ job, from }) => job && from.length === 0 && !hasInput(job));
  const fed = (dataset: string): Workflow => ({
    ...workflow,
    nodes: nodes.map((node) => (entries.includes(node) ? { ...node, job: fedWith(node.job!, dataset) } : node)),
  });
  if (entries.length === 0 && triggers.some(({ folder }) => folder)) {
    throw new InvalidError(
      "A workflow with a folder trigger needs a node with no input and no `from`, to take the file's rows.",
    );
  }
  const steps = flatten(fed('any'));
  return {
    name,
    triggers,
    jobs: steps.map((step) => step.job),
    settings: settingsOf(entries[0]?.job ?? Job.create()),
    hasInput: entries.length === 0,
    outputs: steps.flatMap((step) => filesOf(step.job, `node ${step.name}: `)),
    masked: { workflow: presentableWorkflow(workflow) },
    toRun: (more, dataset) => Workflow.create({ ...fed(dataset), triggers: [], variables: { ...variables, ...more } }),
  };
}

function settingsOf({ input }: Job): Input {
  return Input.create({ ...input, file: undefined, text: undefined, dataset: undefined, query: undefined });
}

function fedWith(job: Job, dataset: string): Job {
  return dataset ? { ...job, input: { ...settingsOf(job), dataset } } : job;
}

function filesOf(job: Job, prefix: string): Contents['outputs'] {
  const routes = outputsOf(job).map(({ route, output }) => [
    route ? `routes.${route}.file` : 'output.file',
    output.file,
  ]);
  return [['rejects.file', job.rejects?.file], ...routes]
    .map(([key, template = '']) => ({ key: prefix + key!, template, variables: job.variables }))
    .filter(({ template }) => template !== '');
}
