import { Injectable } from '@nestjs/common';
import { Status } from 'nice-grpc';
import { Job } from '#contracts/job';
import type { Graph, Step } from '#contracts/workflow';
import { hasStatus, messageOf } from '#platform/errors';
import { newId } from '#platform/ids';
import { digest } from '../runs/identity';
import type { RunRecord } from '../runs/records';
import { Runs } from '../runs/runs';
import { Tries, type Preparation } from './tries';
import { standsFor } from '../workflows/board';
import { inputNameOf, isOutdated, lacksRows, sourcesOf } from '../workflows/downstream';
import { hasLiveRows } from '../workflows/live-rows';

const FINAL = [Status.INVALID_ARGUMENT, Status.NOT_FOUND, Status.RESOURCE_EXHAUSTED, Status.INTERNAL];

/** A node runs as an ordinary run of its job, so it restarts, pauses and is redriven like any other. */
@Injectable()
export class NodeStarter {
  constructor(
    private readonly runs: Runs,
    private readonly tries: Tries,
  ) {}

  /** Starts the node, or finds it started. Undefined if the workflow no longer wants it. */
  async start(
    workflow: RunRecord,
    graph: Graph,
    step: Step,
    siblings: ReadonlyMap<string, RunRecord>,
    signal: AbortSignal,
  ): Promise<RunRecord | undefined> {
    const identity = digest(workflow.id, step.name);
    const earlier = await this.runs.latest({ identity });
    if (earlier && standsFor(earlier, step, workflow)) return earlier;

    const id = earlier?.id ?? newId();
    const job = Job.create(step.job);
    if (job.script && step.trainer) job.script.model = siblings.get(step.trainer)?.execution?.report?.model ?? '';
    const inputName = inputNameOf(step);

    let prepared: Preparation;
    try {
      const request = {
        runId: workflow.id,
        acceptChanges: graph.acceptChanges,
        dryRun: workflow.dryRun,
        fresh: graph.fresh || hasLiveRows(graph, step),
        limit: graph.limit,
        partial: lacksRows(step, siblings),
        realign: isOutdated(step, earlier),
        ...sourcesOf(step, siblings),
      };
      prepared = await this.tries.prepare(id, job, request, signal);
    } catch (error) {
      const changed = hasStatus(error, Status.FAILED_PRECONDITION);
      if (!changed && !hasStatus(error, ...FINAL)) throw error;
      prepared = { fault: messageOf(error), refused: changed ? 'RESTART_FAILED' : 'FAILED' };
    }

    const place = { parent: workflow.id, node: step.name, parentTry: workflow.tries };
    const run = earlier ?? this.tries.newRun({ id, identity, name: job.name, inputName, dryRun: workflow.dryRun });
    const asker = { caller: workflow.startedBy, attached: workflow.leaseUntil !== null, requestId: '', signal };
    return this.tries.begin({ ...run, ...place }, job, { ...prepared, within: graph }, asker);
  }
}
