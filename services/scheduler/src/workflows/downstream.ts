import type { Graph, Step, Step_Source } from '#contracts/workflow';
import { InvalidError } from '#platform/errors';
import { filesOf } from '#job/jobs/outputs';
import type { RunRecord } from '../runs/records';

/** The runs of a workflow's nodes, by node. */
export type NodeRuns = ReadonlyMap<string, RunRecord>;

/** The steps that the rows of these nodes reach, in order: through `from`, or through a file that one writes for another. */
export function downstreamOf({ steps }: Graph, nodes: string[]): Step[] {
  const reached: Step[] = [];
  const names = new Set<string>();
  const files = new Set<string | undefined>();
  for (const step of steps.filter(({ skipped }) => !skipped)) {
    const sources = [...step.from.map((source) => source.step), ...step.readsFilesOf];
    // A graph that an earlier release stored has no `readsFilesOf`.
    const isReached = sources.some((name) => names.has(name)) || files.has(step.job!.input?.file);
    if (isReached) reached.push(step);
    if (!isReached && !nodes.includes(step.name)) continue;
    names.add(step.name);
    for (const file of filesOf(step.job!)) files.add(file);
  }
  return reached;
}

/** The graph for another try, in which the nodes that are unfinished or redriven give more rows to those after them. */
export function expectingRows(graph: Graph, runs: NodeRuns, redriven = ''): Graph {
  const isUnfinished = ({ name }: Step): boolean => runs.get(name)?.state !== 'COMPLETED';
  const unfinished = graph.steps.filter(isUnfinished).map(({ name }) => name);
  const later = [...downstreamOf(graph, unfinished).filter(isUnfinished), ...downstreamOf(graph, [redriven])];
  const outdate = (step: Step): Step => ({ ...step, outdatedTry: runs.get(step.name)?.execution?.try ?? 0 });
  return { ...graph, steps: graph.steps.map((step) => (later.includes(step) ? outdate(step) : step)) };
}

/** Whether the node's results are of fewer rows than the nodes before it may now give. */
export function isOutdated({ outdatedTry }: Step, run: RunRecord | null | undefined): boolean {
  return outdatedTry > 0 && run?.execution?.try === outdatedTry;
}

/** Whether a node that it reads has not completed, as when that has stopped at a limit. */
export function lacksRows({ from }: Step, runs: NodeRuns): boolean {
  return from.some(({ step }) => runs.get(step)?.state !== 'COMPLETED');
}

export function isFreed(run: RunRecord | undefined): boolean {
  return run?.state === 'COMPLETED' && !run.execution?.outputDataset;
}

/** Why the node's rejected rows cannot be redriven, or "" if nothing is known to be in the way. */
export function obstacleToRedrive(graph: Graph, step: Step, runs: NodeRuns): string {
  if (isOutdated(step, runs.get(step.name)) || lacksRows(step, runs))
    return `${step.name} has yet to take in the rows of an earlier node. Finish the workflow first.`;
  const later = downstreamOf(graph, [step.name]).flatMap(({ name, from }) => [name, ...from.map((it) => it.step)]);
  const freed = [step.name, ...later].find((name) => isFreed(runs.get(name)));
  return freed ? `The rows of ${freed} were freed by Deactivate. --deactivate=false keeps them.` : '';
}

/** The datasets that a step reads, and a name for them. @throws InvalidError if one is not there. */
export function sourcesOf({ from, job }: Step, runs: NodeRuns): { from: string[]; fromName: string } {
  return { from: from.map((source) => datasetOf(source, runs)), fromName: inputNameOf({ from, job }) };
}

export function inputNameOf({ from, job }: Pick<Step, 'from' | 'job'>): string {
  return from.map(sourceName).join(', ') || (job?.input?.file ?? 'input');
}

function sourceName({ step, route }: Step_Source): string {
  return route ? `${step}.${route}` : step;
}

function datasetOf(source: Step_Source, runs: NodeRuns): string {
  const execution = runs.get(source.step)?.execution;
  if (!execution?.outputDataset)
    throw new InvalidError(`The rows of ${source.step} have been freed. Start over with --fresh.`);
  const dataset = source.route
    ? execution.report?.routes.find(({ name }) => name === source.route)?.dataset
    : execution.outputDataset;
  if (!dataset) throw new InvalidError(`There is no route ${sourceName(source)}.`);
  return dataset;
}
