import type { Definition } from '#contracts/definition';
import { Input, Job } from '#contracts/job';
import type { Trigger } from '#contracts/trigger';
import { InvalidError } from '#platform/errors';
import { presentable } from '#platform/jobs/credentials';
import { outputsOf } from '#platform/jobs/outputs';

/** What triggers need to know about a definition, whatever its kind. */
export interface Contents {
  name: string;
  triggers: Trigger[];
  variables: Job['variables'];
  /** How watched files are read. */
  settings: Input;
  /** Whether it has rows without being handed any. */
  hasInput: boolean;
  /** The templates of the files that it writes, by their keys. */
  outputs: [key: string, template: string][];
  /** As it may be shown. */
  masked: Definition;
  /** What a firing runs: with more variables, and over a dataset if it brings one. */
  toRun(variables: Job['variables'], dataset: string): Job;
}

export function contentsOf({ job }: Definition): Contents {
  if (!job) throw new InvalidError('The definition has no job.');
  const { name, triggers, variables, input, rejects } = job;
  const settings = Input.create({ ...input, ...NO_SOURCE });
  const outputs: Contents['outputs'] = [['rejects.file', rejects?.file ?? '']];
  for (const { route, output } of outputsOf(job))
    outputs.push([route ? `routes.${route}.file` : 'output.file', output.file]);
  return {
    name,
    triggers,
    variables,
    settings,
    hasInput: Object.keys(NO_SOURCE).some((source) => input?.[source as keyof Input] !== undefined),
    outputs: outputs.filter(([, template]) => template !== ''),
    masked: { job: presentable(job) },
    toRun: (more, dataset) =>
      Job.create({
        ...job,
        triggers: [],
        variables: { ...variables, ...more },
        input: dataset ? { ...settings, dataset } : input,
      }),
  };
}

const NO_SOURCE = { file: undefined, text: undefined, dataset: undefined };
