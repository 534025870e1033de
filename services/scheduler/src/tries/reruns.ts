import { Injectable } from '@nestjs/common';
import type { Run } from '#contracts/run';
import type { RedriveRunRequest, RestartRunRequest } from '#contracts/scheduler';
import { InvalidError, PreconditionError } from '#platform/errors';
import { Peers } from '#platform/grpc/peers';
import { hasEnded } from '#job/jobs/states';
import { FinishedNodes } from '../workflows/finished-nodes';
import { answer } from '../runs/answers';
import { executionId, toRun, type RunRecord } from '../runs/records';
import { Requests, type Asker } from './requests';
import { Runs } from '../runs/runs';
import { Tracker } from './tracker';
import { Tries } from './tries';

/** Starts another try of a run that is named by its id, with the job that it has. */
@Injectable()
export class Reruns {
  constructor(
    private readonly runs: Runs,
    private readonly requests: Requests,
    private readonly tries: Tries,
    private readonly tracker: Tracker,
    private readonly finishedNodes: FinishedNodes,
    private readonly peers: Peers,
  ) {}

  restart({ id, requestId }: RestartRunRequest, asker: Asker): Promise<Run> {
    const request = { ...asker, requestId };
    return this.requests.once(request, async () => {
      const run = await this.tracker.current(await this.runs.get(id));
      if (run.node) throw new InvalidError(`Run ${run.id} is a node. Restart its workflow, ${run.parent}.`);
      if (!hasEnded(run)) return this.requests.alreadyRunning(run, request);
      if (run.state === 'COMPLETED') return answer(run, 'ALREADY_COMPLETE', 'It has completed.');
      // Only a try that began has left its job behind with the credentials in it.
      if (run.dryRun || (run.kind === 'JOB' && !run.execution?.outputDataset))
        throw new PreconditionError(`Run ${run.id} never got as far as calling. Submit its job again.`);

      const prepared =
        run.kind === 'WORKFLOW'
          ? { graph: await this.finishedNodes.check(run.id, await this.runs.graphOf(run.id), asker.signal) }
          : await this.peers.executor.prepareRedrive(
              { executionId: executionId(run.id), resume: true, unlimited: true },
              { signal: asker.signal },
            );
      const started = await this.tries.begin(run, undefined, prepared, request);
      return started && toRun(started);
    });
  }

  redrive({ id, corrections, batchSize, maxCost, asTyped, requestId }: RedriveRunRequest, asker: Asker): Promise<Run> {
    const request = { ...asker, requestId };
    return this.requests.once(request, async () => {
      const run = await this.tracker.current(await this.runs.get(id));
      if (run.kind === 'WORKFLOW')
        throw new InvalidError(`Run ${run.id} is a workflow. Redrive the run of one of its nodes.`);
      if (!hasEnded(run)) return this.requests.alreadyRunning(run, request);
      if (run.state === 'COMPLETED' && !run.execution?.rows?.rejected)
        return answer(run, 'ALREADY_COMPLETE', 'It has no rejected rows.');
      if (run.node)
        refuseRedriveOfUsedOutput(run, await this.runs.get(run.parent), await this.runs.nodesOf(run.parent));
      if (run.dryRun || !run.execution?.rejectsDataset)
        throw new PreconditionError(`Run ${run.id} has no rows to call again.`);

      const prepared = await this.peers.executor.prepareRedrive(
        { executionId: executionId(run.id), corrections, batchSize, maxCost, asTyped },
        { signal: asker.signal },
      );
      // This try is the caller's, not the workflow's.
      const started = await this.tries.begin({ ...run, parentTry: 0 }, undefined, prepared, request);
      return started && toRun(started);
    });
  }
}

/** What a later node has done with a node's rows cannot be taken back. */
function refuseRedriveOfUsedOutput(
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
