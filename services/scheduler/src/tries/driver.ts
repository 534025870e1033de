import { Injectable } from '@nestjs/common';
import { isDeepStrictEqual } from 'node:util';
import type { Step } from '#contracts/workflow';
import { Peers } from '#platform/grpc/peers';
import { hasEnded } from '#job/jobs/states';
import { Leases } from '#platform/leases';
import { pause } from '#platform/timing';
import { Wakeup } from '#platform/waiting';
import { executionId, type RunRecord } from '../runs/records';
import { Runs } from '../runs/runs';
import { Tracker } from './tracker';
import { Watcher } from './watcher';
import { Board } from '../workflows/board';
import { NodeStarter } from './node-starter';

const LOOK_MS = 200;

/** Starts each node of a workflow when its turn comes. It keeps nothing that another driver could not read from the store. */
@Injectable()
export class Driver {
  constructor(
    private readonly runs: Runs,
    private readonly tracker: Tracker,
    private readonly watcher: Watcher,
    private readonly starter: NodeStarter,
    private readonly peers: Peers,
    private readonly leases: Leases,
  ) {}

  /** Returns once this try has ended or is paused. */
  async drive({ id, tries }: RunRecord, shutdown: AbortSignal): Promise<RunRecord> {
    const graph = await this.runs.graphOf(id);
    const nodes = await this.runs.nodesOf(id);
    const attended = new Set<string>();
    const leave = new AbortController();
    const signal = AbortSignal.any([shutdown, leave.signal]);
    const changed = new Wakeup();

    const attend = async (workflow: RunRecord, step: Step): Promise<void> => {
      const run = await this.starter.start(workflow, graph, step, nodes, signal);
      for await (const now of run ? this.watcher.watch(run, false, signal) : []) nodes.set(step.name, now);
      attended.delete(step.name);
    };

    try {
      for (;;) {
        signal.throwIfAborted();
        const somethingEnded = changed.next();
        const workflow = await this.tracker.current(await this.runs.get(id));
        if (workflow.tries !== tries || workflow.state === 'PAUSED' || hasEnded(workflow)) return workflow;

        const board = new Board(graph, workflow, nodes);
        const callerIsThere = this.leases.callerOf(workflow) === 'present';
        for (const step of [...(callerIsThere ? board.ready() : []), ...board.inState('RUNNING', 'PAUSED')]) {
          if (attended.has(step.name)) continue;
          attended.add(step.name);
          void attend(workflow, step)
            .catch((error: unknown) => leave.abort(error))
            .then(() => changed.wake());
        }
        for (const run of board.deactivated()) nodes.set(run.node, await this.free(run));

        if (!board.verdict()) await this.report(workflow, board);
        else if (await this.tracker.conclude(workflow)) continue;
        await Promise.race([somethingEnded, pause(LOOK_MS, signal)]);
      }
    } finally {
      leave.abort();
    }
  }

  private async report(workflow: RunRecord, board: Board): Promise<void> {
    const standing = board.standing();
    if (!isDeepStrictEqual(standing.progress, workflow.progress)) await this.runs.update(workflow, () => standing);
  }

  private async free(run: RunRecord): Promise<RunRecord> {
    if (!run.execution?.outputDataset) return run;
    const freed = await this.runs.forgetDatasets(run);
    await this.peers.executor.release({ id: executionId(run.id) });
    return freed;
  }
}
