import { Injectable } from '@nestjs/common';
import { Status } from 'nice-grpc';
import { ValidateResponse } from '#contracts/executor';
import { Input, Job, Output } from '#contracts/job';
import type { CheckWorkflowResponse, Submission } from '#contracts/scheduler';
import { Step, type Graph, type Workflow } from '#contracts/workflow';
import { Config } from '#platform/config';
import { hasStatus, InvalidError, messageOf } from '#platform/errors';
import { Peers } from '#platform/grpc/peers';
import { hasRoutes, hasSideEffects, keepsState } from '#job/kinds/kinds';
import { notifyOf } from '../runs/notification';
import type { NodeRuns } from './downstream';
import { deactivateSetting, flatten, type Leaf } from './flatten';
import { dependenciesOf, inDependencyOrder } from './order';
import { toSubmitted } from './submitted';

/** Turns a workflow and the options it was submitted with into the graph that is run. */
@Injectable()
export class GraphPlanner {
  constructor(
    private readonly peers: Peers,
    private readonly config: Config,
  ) {}

  /**
   * @param earlier the nodes' runs in earlier tries. The input of one that has completed may be gone.
   * @throws InvalidError for whatever can be known to be wrong before any node has run.
   */
  async plan(
    workflow: Workflow,
    options: Submission,
    signal: AbortSignal,
    earlier?: NodeRuns,
  ): Promise<Graph & Pick<CheckWorkflowResponse, 'scripts'>> {
    const leaves = inDependencyOrder(flatten(workflow));
    declareRoutes(leaves);
    checkUpstreamBatches(leaves);
    markSkipped(leaves, options);

    const steps: Step[] = [];
    const writers = new Map<string, string>();
    const silent = new Set<string>();
    const scripts: CheckWorkflowResponse['scripts'] = [];
    for (const leaf of leaves) {
      const { trainable, files, readFiles, readsOnlyThose, neverRoutes, moduleState } = leaf.skipped
        ? ValidateResponse.create()
        : await this.validate(leaf, earlier?.get(leaf.name)?.state === 'COMPLETED', [...writers.keys()], signal);
      const sources = steps.filter(({ name }) => readFiles.some((file) => writers.get(file) === name));
      // A file that one node writes for another holds exactly its rows, even if there are none.
      for (const { job } of sources) job!.output = Output.create({ ...job!.output, exact: true });
      if (readsOnlyThose) leaf.job.input = Input.create({ ...leaf.job.input, allowEmpty: true });
      for (const file of files) {
        if (writers.has(file))
          throw new InvalidError(`Nodes ${writers.get(file)} and ${leaf.name} both write ${file}.`);
        writers.set(file, leaf.name);
      }
      if (keepsState(leaf.job) && !leaf.skipped) scripts.push({ name: leaf.name, moduleState });
      if (neverRoutes) silent.add(leaf.name);
      if (!leaf.skipped) refuseSilentSources(leaf, silent);
      if (options.dryRun) leaf.skipped ||= obstacleToDryRun(leaf, steps);
      const { retrain } = leaf.activation;
      const trainer =
        trainable &&
        !leaf.skipped &&
        (retrain === 'ALWAYS' || (retrain === 'TEACH' && options.teach)) &&
        trainerOf(leaf);
      if (trainer) steps.push(trainer);
      const kept = options.dryRun || leaf.shared || options.keep.includes(leaf.name);
      const deactivate = kept ? false : (options.deactivate ?? leaf.deactivate);
      const readsFilesOf = sources.map(({ name }) => name);
      steps.push(Step.create({ ...leaf, deactivate, readsFilesOf, trainer: trainer ? trainer.name : '' }));
    }
    const deactivate = deactivateSetting(workflow.variables) ?? workflow.deactivate ?? this.config.deactivate ?? false;
    const { acceptChanges, fresh, limit } = options;
    return {
      steps,
      scripts,
      deactivate,
      acceptChanges,
      fresh,
      limit,
      warnings: [],
      submitted: toSubmitted(workflow, options),
    };
  }

  /** The jobs that would run. @throws InvalidError */
  select(workflow: Workflow, options: Submission): string[] {
    const leaves = inDependencyOrder(flatten(workflow));
    markSkipped(leaves, options);
    return leaves.filter(({ skipped }) => !skipped).map(({ name }) => name);
  }

  private async validate(
    leaf: Leaf,
    isFinished: boolean,
    earlierFiles: string[],
    signal: AbortSignal,
  ): Promise<ValidateResponse> {
    try {
      notifyOf(leaf.job);
      // An input file may be written by a node that this one waits for.
      const request = { job: leaf.job, earlierFiles, inputExists: !isFinished && dependenciesOf(leaf).length === 0 };
      return await this.peers.executor.validate(request, { signal });
    } catch (error) {
      throw hasStatus(error, Status.INVALID_ARGUMENT)
        ? new InvalidError(`Node ${leaf.name}: ${messageOf(error)}`)
        : error;
    }
  }
}

/** Passing a route on to another node is as good a use of it as delivering it. */
function declareRoutes(leaves: Leaf[]): void {
  for (const { name, from } of leaves) {
    for (const { step, route } of from.filter((source) => source.route)) {
      const { job } = leaves.find((leaf) => leaf.name === step)!;
      if (!hasRoutes(job)) throw new InvalidError(`Node ${name} reads ${step}.${route}, but only a script has routes.`);
      job.routes[route] ??= Output.create();
    }
  }
}

/** The executor would refuse these too, but only after the earlier nodes have made their calls. */
function checkUpstreamBatches(leaves: Leaf[]): void {
  for (const { name, from } of leaves.filter(({ job }) => job.script?.batches === 'UPSTREAM')) {
    const other = leaves.find((leaf) => !hasRoutes(leaf.job) && from.some(({ step }) => step === leaf.name));
    if (other) throw new InvalidError(`Node ${name} has script.batches: UPSTREAM, but ${other.name} is not a script.`);
  }
}

/** A supernode may hold such a script beside the nodes that give its output. */
function refuseSilentSources({ name, from }: Leaf, silent: ReadonlySet<string>): void {
  const idle = from.map(({ step }) => step).filter((step) => silent.has(step));
  const isNamed = (step: string): boolean => name.startsWith(step.replace(/[^/]*$/, ''));
  const source = idle.length === from.length ? idle[0] : idle.find(isNamed);
  if (!source) return;
  throw new InvalidError(
    `Node ${name} reads ${source}, whose script never calls ctx.route and so has no output to connect. Route a row, or use \`after\`.`,
  );
}

/** Why the node would not get its real rows, if it would not. */
function obstacleToDryRun({ job, from, after }: Leaf, earlier: Step[]): string {
  const source = earlier.find(
    ({ name, job, skipped }) => from.some(({ step }) => step === name) && (skipped || (job && hasSideEffects(job))),
  );
  if (source) return `A dry run has no results from ${source.name}.`;
  const mayBeWritten = after[0] && (job.input?.file || job.input?.query);
  return mayBeWritten ? `It reads its input after ${after[0]}, which changes nothing in a dry run.` : '';
}

function markSkipped(leaves: Leaf[], { node, teach }: Submission): void {
  const needed = node ? neededFor(node, leaves) : undefined;
  const skipped = new Set<string>();
  for (const leaf of leaves) {
    const silent = leaf.from.find(({ step }) => skipped.has(step));
    if (needed && !needed.has(leaf.name)) leaf.skipped = `${node} does not need it.`;
    else if (leaf.activation.mode === (teach ? 'EXECUTION' : 'TRAINING'))
      leaf.skipped = `It does not run in ${teach ? 'Training' : 'Execution'} mode.`;
    else if (silent) leaf.skipped = `Its input ${silent.step} does not run.`;
    if (leaf.skipped) skipped.add(leaf.name);
  }
  const chosen = leaves.find(({ name }) => name === node);
  if (chosen?.skipped) throw new InvalidError(`Node ${node} would not run. ${chosen.skipped}`);
}

/** The node, and those whose rows reach it. */
function neededFor(node: string, leaves: Leaf[]): Set<string> {
  const topOf = ({ name }: Leaf): string => name.split('/')[0]!;
  const needed = new Set(leaves.filter((leaf) => topOf(leaf) === node).map(({ name }) => name));
  if (needed.size === 0) {
    const inside = leaves.find(({ name }) => `/${name}/`.includes(`/${node}/`));
    if (inside)
      throw new InvalidError(`Node ${node} is inside the supernode ${topOf(inside)}, and cannot be run by itself.`);
    throw new InvalidError(`There is no node "${node}". There are: ${[...new Set(leaves.map(topOf))].join(', ')}.`);
  }
  for (const { name, from } of leaves.toReversed()) if (needed.has(name)) for (const { step } of from) needed.add(step);
  return needed;
}

/** Training is a job of its own: the same script over the same rows, in one piece and with nothing delivered. */
function trainerOf({ name, job, from, after }: Leaf): Step {
  const { input, parameters, variables, timeout, maxFailures, maxFailurePercent } = job;
  const script = { ...job.script, training: true };
  const training = Job.create({
    name: `${job.name}.train`,
    input,
    script,
    parameters,
    variables,
    timeout,
    maxFailures,
    maxFailurePercent,
  });
  return Step.create({ name: `${name}.train`, job: training, from, after });
}
