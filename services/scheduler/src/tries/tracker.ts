import { Injectable } from '@nestjs/common';
import { Status } from 'nice-grpc';
import type { Execution } from '#contracts/executor';
import { Config } from '#platform/config';
import { Dispatcher } from '#platform/dispatch/dispatcher';
import { hasStatus, ignoreStatus, messageOf } from '#platform/errors';
import { Peers } from '#platform/grpc/peers';
import { hasEnded } from '#job/jobs/states';
import { Leases } from '#platform/leases';
import { Store } from '#platform/store/store';
import { NotifyTask } from './notify-task';
import { Board } from '../workflows/board';
import { executionId, executionRef, RUN_QUEUE, runTaskId, type RunRecord } from '../runs/records';
import { Runs, type Reach } from '../runs/runs';
import { endedInPause, isPaused, type Changes, type Command, type RunEvent } from '../runs/transitions';

/** Keeps a run in step with its execution, or with the runs of its nodes. Every step is safe to repeat, by any scheduler. */
@Injectable()
export class Tracker {
  constructor(
    private readonly runs: Runs,
    private readonly notifications: NotifyTask,
    private readonly dispatcher: Dispatcher,
    private readonly peers: Peers,
    private readonly leases: Leases,
    private readonly store: Store,
    private readonly config: Config,
  ) {}

  /** Has a task see the run through, if it is this process's to work on. */
  follow(run: RunRecord): void {
    if (run.owner === this.config.owner && !hasEnded(run)) this.dispatcher.dispatch(RUN_QUEUE, [runTaskId(run)]);
  }

  /** Has the executor do what the run's record says: start, go on after a pause, or stop. Only its owner may call this. */
  async launch(run: RunRecord): Promise<RunRecord> {
    if (hasEnded(run)) this.notifications.announce(run);
    if (hasEnded(run) || run.kind === 'WORKFLOW') return run;
    if (run.state === 'RUNNING' && hasHaltedForPause(run)) run = await this.planResumption(run);
    const { plan, leaseUntil } = run;
    if (plan) {
      const lease = leaseUntil === null ? undefined : new Date(leaseUntil);
      const { execution } = await this.peers.executor.startExecution({ ...executionRef(run), plan, leaseUntil: lease });
      run = await this.runs.update(run, () => ({ plan: null, execution }));
    }
    // It may have been paused or cancelled while there was no execution to stop.
    await this.enforce(run);
    return run;
  }

  /** Applies a pause, a resume or a cancel. Returns the given run as it then is. */
  async apply({ id }: { id: string }, command: Command, reach: Reach, expectedRevision?: number): Promise<RunRecord> {
    const reached = await this.runs.command(id, command, reach, expectedRevision);
    for (const run of reached) {
      await this.enforce(run);
      this.follow(run);
    }
    return reached[0]!;
  }

  /** The run as it is now. This is also where one that has lost its caller, or was paused for too long, is found out. */
  async current(run: RunRecord): Promise<RunRecord> {
    if (hasEnded(run)) return run;
    const lostCaller = this.leases.callerOf(run) === 'gone';
    const overdue = isPaused(run) && (run.pausedUntil ?? Infinity) < this.store.now();
    if ((lostCaller || overdue) && run.state !== 'STOPPING')
      run = await this.apply(run, { type: 'stop', cause: lostCaller ? 'LOST_CALLER' : 'OVERDUE_PAUSE' }, 'descendants');
    // The command that owned it is gone, and nobody else may finish its work.
    const abandoned = lostCaller && run.owner !== '';
    if (run.kind === 'WORKFLOW') {
      if (!abandoned) return run;
      for (const node of await this.runs.unfinished({ parent: run.id })) await this.current(node);
      return (await this.conclude(run)) ?? run;
    }
    if (abandoned) await this.peers.executor.stopExecution({ ...executionRef(run), cause: 'LOST_CALLER', abandoned });
    const started = await this.peers.executor.getExecution(executionRef(run)).catch(ignoreStatus(Status.NOT_FOUND));
    const now = await this.absorb(run, started?.execution);
    return abandoned ? this.settle(now, { type: 'abandoned' }) : now;
  }

  /** Ends or pauses a workflow if the stored runs of its nodes say that it has come to that. */
  async conclude(workflow: RunRecord): Promise<RunRecord | undefined> {
    const board = new Board(await this.runs.graphOf(workflow.id), workflow, await this.runs.nodesOf(workflow.id));
    if (!board.verdict()) return undefined;
    return this.settle(workflow, { type: 'nodesSettled', from: workflow.state, outcome: outcomeOf(board) });
  }

  /** Yields a job's run as its present execution goes on, the last time once that has ended. */
  async *watchExecution(run: RunRecord, signal: AbortSignal): AsyncGenerator<RunRecord> {
    for await (const { execution } of this.peers.executor.watchExecution(executionRef(run), { signal }))
      yield await this.absorb(run, execution);
  }

  private async enforce(run: RunRecord): Promise<void> {
    if (run.kind === 'WORKFLOW' || (run.state !== 'STOPPING' && run.state !== 'PAUSING')) return;
    const why =
      run.state === 'PAUSING' ? ({ cause: 'PAUSE' } as const) : { cause: run.stopCause, message: run.message };
    await this.peers.executor.stopExecution({ ...executionRef(run), ...why });
  }

  private async planResumption(run: RunRecord): Promise<RunRecord> {
    try {
      const { plan } = await this.peers.executor.prepareRedrive({ executionId: executionId(run.id), resume: true });
      return await this.runs.record(run, { type: 'resumptionPlanned', plan });
    } catch (error) {
      if (!hasStatus(error, Status.INVALID_ARGUMENT, Status.FAILED_PRECONDITION)) throw error;
      return this.settle(run, { type: 'resumptionRefused', message: messageOf(error) });
    }
  }

  /** Progress is the executor's to keep. Only the end of an execution is stored here. */
  private async absorb(run: RunRecord, execution: Execution | undefined): Promise<RunRecord> {
    if (execution?.try !== run.tries) return run;
    const { state, stopCause, message } = execution;
    if (state === 'RUNNING') return { ...run, execution, message: run.message || message };
    if (state === 'STOPPING' && stopCause === 'PAUSE') return { ...run, execution };
    if (state === 'STOPPING') return { ...run, execution, state, stopCause, message };
    if (endedInPause(execution) && run.state === 'PAUSED') return run;
    // A node's input may hold corrections, which it needs again if an earlier node is redriven.
    const mayBeCorrected = run.node !== '' && run.tries > 1;
    const nothingLeftToCall = run.dryRun || (state === 'COMPLETED' && !execution.rows?.rejected && !mayBeCorrected);
    if (nothingLeftToCall && !endedInPause(execution))
      await this.peers.executor.release({ id: execution.id, inputOnly: true });
    return this.settle(run, { type: 'executionEnded', execution });
  }

  /** Records an event that may end the run. */
  private async settle(run: RunRecord, event: RunEvent): Promise<RunRecord> {
    const settled = await (run.node && run.parentTry === 0
      ? this.recordOfRedrive(run, event)
      : this.runs.record(run, event));
    if (hasEnded(settled)) this.notifications.announce(settled);
    return settled;
  }

  private async recordOfRedrive(node: RunRecord, event: RunEvent): Promise<RunRecord> {
    const graph = await this.runs.graphOf(node.parent);
    return this.runs.recordOfNode(node, event, (workflow, nodes) => {
      return { type: 'nodeRedriven', outcome: outcomeOf(new Board(graph, workflow, nodes)) };
    });
  }
}

function outcomeOf(board: Board): Changes {
  return { ...board.verdict(), ...board.standing() };
}

function hasHaltedForPause({ execution, tries }: RunRecord): boolean {
  return execution?.try === tries && endedInPause(execution);
}

/** Whether there is an execution to watch. */
export function isExecuting(run: RunRecord): boolean {
  return !hasEnded(run) && run.kind === 'JOB' && !run.plan && !hasHaltedForPause(run);
}
