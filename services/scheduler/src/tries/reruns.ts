import { Injectable } from '@nestjs/common';
import { Status } from 'nice-grpc';
import type { Run } from '#contracts/run';
import type { RedriveRunRequest, RestartRunRequest } from '#contracts/scheduler';
import type { Job } from '#contracts/job';
import type { Graph } from '#contracts/workflow';
import { hasStatus, InvalidError, messageOf, PreconditionError } from '#platform/errors';
import { Peers } from '#platform/grpc/peers';
import { hasEnded } from '#job/jobs/states';
import { answer } from '../runs/answers';
import { executionId, toRun, type RunRecord } from '../runs/records';
import { Runs } from '../runs/runs';
import { downstreamOf, expectingRows, obstacleToRedrive, sourcesOf, type NodeRuns } from '../workflows/downstream';
import { dependenciesOf } from '../workflows/order';
import { isTaken, Requests, type Answer, type Asker, type Request } from './requests';
import { Tracker } from './tracker';
import { type Preparation, Tries } from './tries';

/** Starts another try of a run that is named by its id, with the job that it has. */
@Injectable()
export class Reruns {
  constructor(
    private readonly runs: Runs,
    private readonly requests: Requests,
    private readonly tries: Tries,
    private readonly tracker: Tracker,
    private readonly peers: Peers,
  ) {}

  restart({ id, requestId, expectedTries }: RestartRunRequest, asker: Asker): Promise<Run> {
    const request = { ...asker, requestId, expectedTries };
    return this.requests.once(request, async () => {
      const run = await this.tracker.current(await this.runs.get(id));
      if (run.node) throw new InvalidError(`Run ${run.id} is a node. Restart its workflow, ${run.parent}.`);
      if (isTaken(run, request)) return this.requests.turnAway(run, request);
      if (run.state === 'COMPLETED') return answer(run, 'ALREADY_COMPLETE', 'It has completed.');
      if (run.dryRun || (run.kind === 'JOB' && !run.execution?.outputDataset && !run.unpreparedJob))
        throw new PreconditionError(`Run ${run.id} never got as far as calling. Submit its job again.`);
      return this.goOn(run, request);
    });
  }

  /** Calls the run's rejected rows again. If later nodes need those rows, it is a try of their workflow. */
  redrive(
    { id, corrections, batchSize, maxCost, asTyped, requestId, expectedTries }: RedriveRunRequest,
    asker: Asker,
  ): Promise<Run> {
    const request = { ...asker, requestId, expectedTries };
    return this.requests.once(request, async () => {
      const run = await this.tracker.current(await this.runs.get(id));
      if (run.kind === 'WORKFLOW')
        throw new InvalidError(`Run ${run.id} is a workflow. Redrive the run of one of its nodes.`);
      if (isTaken(run, request)) return this.requests.turnAway(run, request);
      if (run.state === 'COMPLETED' && !run.execution?.rows?.rejected) return this.passRowsOn(run, request);
      if (run.dryRun || !run.execution?.rejectsDataset)
        throw new PreconditionError(`Run ${run.id} has no rows to call again.`);

      const flow = run.node ? await this.flowFrom(run, asker.signal) : undefined;
      const prepared = await this.peers.executor.prepareRedrive(
        { executionId: executionId(run.id), corrections, batchSize, maxCost, asTyped },
        { signal: asker.signal },
      );
      const redriven = { ...run, job: withLimits(run.job, batchSize, maxCost) };
      const started = await (flow
        ? this.tries.beginWithNode(flow.workflow, flow.graph, redriven, prepared, request)
        : this.tries.begin({ ...redriven, parentTry: 0 }, undefined, prepared, request));
      return started && toRun(started);
    });
  }

  /** For a run with no rejects left. If it is a node, an earlier redrive may have ended before later nodes took its rows. */
  private async passRowsOn(run: RunRecord, request: Request): Answer {
    const wasTriedAgain = run.node !== '' && run.tries > 1 && run.parentTry > 0;
    const workflow = wasTriedAgain && (await this.tracker.current(await this.runs.get(run.parent)));
    if (!workflow || workflow.state === 'COMPLETED') return answer(run, 'ALREADY_COMPLETE', 'It has no rejected rows.');
    if (!hasEnded(workflow)) return this.requests.turnAway(workflow, { ...request, expectedTries: 0 });
    return this.goOn(workflow, request);
  }

  private async goOn(run: RunRecord, request: Request): Answer {
    const started = await this.tries.begin(run, undefined, await this.prepareRestart(run, request.signal), request);
    return started && toRun(started);
  }

  /** A workflow's finished nodes keep their stored rows, whatever has become of their files. */
  private async prepareRestart(run: RunRecord, signal: AbortSignal): Promise<Preparation> {
    if (run.kind === 'WORKFLOW') {
      const graph = expectingRows(await this.runs.graphOf(run.id), await this.runs.nodesOf(run.id));
      return { graph: { ...graph, limit: 0 } };
    }
    if (run.unpreparedJob) return this.tries.prepare(run.id, run.unpreparedJob, {}, signal);
    const request = { executionId: executionId(run.id), resume: true, unlimited: true };
    return this.peers.executor.prepareRedrive(request, { signal });
  }

  /** The try of its workflow that the node's rows will go through. Undefined if no node is waiting for them. */
  private async flowFrom(
    node: RunRecord,
    signal: AbortSignal,
  ): Promise<{ workflow: RunRecord; graph: Graph } | undefined> {
    const workflow = await this.tracker.current(await this.runs.get(node.parent));
    if (!hasEnded(workflow)) throw new PreconditionError(`Its workflow, run ${workflow.id}, has not ended.`);
    const [graph, nodes] = [await this.runs.graphOf(workflow.id), await this.runs.nodesOf(workflow.id)];
    const step = graph.steps.find(({ name }) => name === node.node);
    if (!step) return undefined;
    const obstacle = obstacleToRedrive(graph, step, nodes);
    if (obstacle) throw new PreconditionError(`Node ${step.name} cannot be redriven. ${obstacle}`);
    const isAwaited = graph.steps.some(
      (it) => !it.skipped && dependenciesOf(it).includes(step.name) && nodes.get(it.name)?.state !== 'COMPLETED',
    );
    if (!isAwaited && downstreamOf(graph, [step.name]).length === 0) return undefined;
    await this.restoreInputs(graph, step.name, nodes, signal);
    return { workflow, graph: { ...expectingRows(graph, nodes, step.name), limit: 0, acceptChanges: false } };
  }

  private async restoreInputs(graph: Graph, redriven: string, nodes: NodeRuns, signal: AbortSignal): Promise<void> {
    for (const step of downstreamOf(graph, [redriven])) {
      const run = nodes.get(step.name);
      if (!run?.execution?.outputDataset) continue;
      const request = { executionId: executionId(run.id), digest: run.inputDigest, ...sourcesOf(step, nodes) };
      try {
        await this.peers.executor.restoreInput(request, { signal });
      } catch (error) {
        if (!hasStatus(error, Status.FAILED_PRECONDITION, Status.INVALID_ARGUMENT)) throw error;
        throw new PreconditionError(`Node ${step.name} could not take the rows of ${redriven}: ${messageOf(error)}`);
      }
    }
  }
}

/** The job that a run shows, and goes on with when it is edited, keeps what a redrive has set. */
function withLimits(job: Job, size: number, max: number): Job {
  const { batch, cost } = job;
  return {
    ...job,
    batch: batch && { ...batch, size: size || batch.size },
    cost: cost && { ...cost, max: max || cost.max },
  };
}
