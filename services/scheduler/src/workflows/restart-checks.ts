import { isDeepStrictEqual } from 'node:util';
import { Job } from '#contracts/job';
import type { Graph, Step } from '#contracts/workflow';
import { PreconditionError } from '#platform/errors';
import { describeChanges, refuseChanges } from '#platform/jobs/changes';
import { hasEnded } from '#platform/jobs/states';
import type { RunRecord } from '../runs/records';

/** A restart repeats no finished node, so a change to one would be ignored in silence. */
export function refuseChangesToFinishedNodes(before: Graph, after: Graph, nodes: ReadonlyMap<string, RunRecord>): void {
  const changes = after.steps.flatMap((step) => {
    const was = before.steps.find(({ name }) => name === step.name);
    if (!was || nodes.get(step.name)?.state !== 'COMPLETED') return [];
    const sameRows = isDeepStrictEqual(originOf(was), originOf(step));
    const ofJob = describeChanges(Job.create(was.job), Job.create(step.job));
    return [...(sameRows ? [] : ['its input is another']), ...ofJob].map(
      (change) => `in the finished node ${step.name}, ${change}`,
    );
  });
  refuseChanges(changes);
}

/** A command uploads its input anew for each try, so an upload's id tells nothing about its rows. */
function originOf({ from, job }: Step): unknown {
  return [from, job?.input && { ...job.input, dataset: job.input.dataset !== undefined }];
}

/** What a later node has done with a node's rows cannot be taken back. */
export function refuseRedriveOfUsedOutput(
  node: RunRecord,
  workflow: RunRecord,
  siblings: ReadonlyMap<string, RunRecord>,
): void {
  if (!hasEnded(workflow)) throw new PreconditionError(`Its workflow, run ${workflow.id}, has not ended.`);
  const reader = workflow.progress?.nodes.find(
    ({ name, from }) => from.includes(node.node) && siblings.get(name)?.execution?.id,
  );
  if (reader)
    throw new PreconditionError(`Node ${node.node} cannot be redriven, because ${reader.name} has used its output.`);
}
