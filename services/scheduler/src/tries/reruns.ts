import { Injectable } from '@nestjs/common';
import type { Run } from '#contracts/run';
import type { RestartRunRequest } from '#contracts/scheduler';
import { InvalidError, PreconditionError } from '#platform/errors';
import { Peers } from '#platform/grpc/peers';
import { hasEnded } from '#job/jobs/states';
import { expectingRows } from '../workflows/downstream';
import { answer } from '../runs/answers';
import { executionId, toRun, type RunRecord } from '../runs/records';
import { isStale, Requests, type Asker } from './requests';
import { Runs } from '../runs/runs';
import { Tracker } from './tracker';
import { Tries, type Preparation } from './tries';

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
      if (isStale(request, run)) return this.requests.overtaken(run, request);
      if (!hasEnded(run)) return this.requests.alreadyRunning(run, request);
      if (run.state === 'COMPLETED') return answer(run, 'ALREADY_COMPLETE', 'It has completed.');
      if (run.dryRun || (run.kind === 'JOB' && !run.execution?.outputDataset && !run.unpreparedJob))
        throw new PreconditionError(`Run ${run.id} never got as far as calling. Submit its job again.`);

      const prepared = await this.prepare(run, asker.signal);
      const started = await this.tries.begin(run, undefined, prepared, request);
      return started && toRun(started);
    });
  }

  /** A workflow's finished nodes keep their stored rows, whatever has become of their files. */
  private async prepare(run: RunRecord, signal: AbortSignal): Promise<Preparation> {
    if (run.kind === 'WORKFLOW') {
      const graph = expectingRows(await this.runs.graphOf(run.id), await this.runs.nodesOf(run.id));
      return { graph: { ...graph, limit: 0 } };
    }
    if (run.unpreparedJob) return this.tries.prepare(run.id, run.unpreparedJob, {}, signal);
    const request = { executionId: executionId(run.id), resume: true, unlimited: true };
    return this.peers.executor.prepareRedrive(request, { signal });
  }
}
