import { Injectable } from '@nestjs/common';
import { Status } from 'nice-grpc';
import { isDeepStrictEqual } from 'node:util';
import type { Execution } from '#contracts/executor';
import { Config } from '#platform/config';
import { Dispatcher } from '#platform/dispatch/dispatcher';
import { hasStatus, messageOf } from '#platform/errors';
import { Peers } from '#platform/grpc/peers';
import { CALLER_GONE, hasEnded } from '#platform/jobs/states';
import { LEASE_MS, Store } from '#platform/store/store';
import { every, pause } from '#platform/waiting';
import { NotifyTask } from '../notifications/notify-task';
import { Board } from '../workflows/board';
import { executionId, RUN_QUEUE, runTaskId, type RunRecord } from './records';
import { Runs, type Reach } from './runs';
import { cancelling, isPaused, PAUSE_REASON, type Transition } from './transitions';

const RENEW_MS = 1000;
const POLL_MS = 100;

/** Keeps a run in step with its execution, or with the runs of its nodes. Every step is safe to repeat, by any scheduler. */
@Injectable()
export class Tracker {
  constructor(
    private readonly runs: Runs,
    private readonly notifications: NotifyTask,
    private readonly dispatcher: Dispatcher,
    private readonly peers: Peers,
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
    if (hasEnded(run) || run.progress) return run;
    if (run.state === 'RUNNING' && isPausedAt(run.execution, run.tries)) run = await this.planResumption(run);
    const { plan, leaseUntil } = run;
    if (plan) {
      const lease = leaseUntil === null ? undefined : new Date(leaseUntil);
      const { execution } = await this.peers.executor.startExecution({ ...refOf(run), plan, leaseUntil: lease });
      run = await this.runs.update(run, () => ({ plan: null, execution }));
    }
    // It may have been paused or cancelled while there was no execution to stop.
    await this.enforce(run);
    return run;
  }

  /** Applies a pause, a resume or a cancel. Returns the runs that it reached, the given one first. */
  async apply({ id }: RunRecord, transition: Transition, reach: Reach): Promise<RunRecord[]> {
    const reached = await this.runs.spread(id, transition, reach);
    for (const run of reached) {
      await this.enforce(run);
      this.follow(run);
    }
    return reached;
  }

  /** The run as it is now. This is also where one that has lost its caller, or was paused for too long, is found out. */
  async current(run: RunRecord): Promise<RunRecord> {
    if (hasEnded(run)) return run;
    const lostCaller = (run.owner === '' || run.owner !== this.config.owner) && this.store.hasExpired(run.leaseUntil);
    const overdue = isPaused(run) && (run.pausedUntil ?? Infinity) < this.store.now();
    if ((lostCaller || overdue) && run.state !== 'STOPPING') {
      run = (
        await this.apply(run, cancelling(lostCaller ? CALLER_GONE : 'It was not resumed in time.'), 'descendants')
      )[0]!;
    }
    // The command that owned it is gone, and nobody else may finish its work.
    const abandoned = lostCaller && run.owner !== '';
    if (run.progress) {
      if (!abandoned) return run;
      for (const node of await this.runs.unfinished({ parent: run.id })) await this.current(node);
      return (await this.conclude(run)) ?? run;
    }
    if (abandoned) await this.peers.executor.stopExecution({ ...refOf(run), reason: CALLER_GONE, abandoned });
    const now = await this.absorb(run, await this.executionOf(run));
    return abandoned ? this.settle(now, () => ({ state: 'STOPPED' })) : now;
  }

  /** Ends or pauses a workflow if the stored runs of its nodes say that it has come to that. */
  async conclude(workflow: RunRecord): Promise<RunRecord | undefined> {
    const board = new Board(await this.runs.graphOf(workflow.id), workflow, await this.runs.nodesOf(workflow.id));
    const verdict = board.verdict();
    if (!verdict) return undefined;
    const outcome = {
      ...verdict,
      progress: { nodes: board.nodes() },
      execution: board.execution(),
    };
    return this.settle(workflow, ({ state }) => (state === workflow.state ? outcome : undefined));
  }

  /** Yields a job's run as its present execution goes on, the last time once that has ended. */
  async *watchExecution(run: RunRecord, signal: AbortSignal): AsyncGenerator<RunRecord> {
    for await (const { execution } of this.peers.executor.watchExecution(refOf(run), { signal }))
      yield await this.absorb(run, execution);
  }

  /** Yields the run as it changes, the last time when it has ended. With `hold`, renews its lease meanwhile. */
  async *watch(run: RunRecord, hold: boolean, signal: AbortSignal): AsyncGenerator<RunRecord> {
    const failure = new AbortController();
    const watching = AbortSignal.any([signal, failure.signal]);
    const attend = async (): Promise<void> => {
      if (run.leaseUntil === null || hasEnded(run)) return;
      if (hold) await this.renewLease(run);
      else if (run.owner !== this.config.owner) await this.current(await this.runs.get(run.id));
    };
    const stopAttending = every(RENEW_MS, attend, (error) => failure.abort(error));
    try {
      for (let shown: RunRecord | undefined; !hasEnded(run); run = await this.runs.get(run.id)) {
        if (isExecuting(run)) {
          for await (const now of this.watchExecution(run, watching)) if (!hasEnded(now)) yield now;
          continue;
        }
        if (!isDeepStrictEqual([run.state, run.progress], [shown?.state, shown?.progress])) yield (shown = run);
        if (!(await pause(POLL_MS, watching))) watching.throwIfAborted();
      }
      yield run;
    } catch (error) {
      throw failure.signal.aborted ? failure.signal.reason : error;
    } finally {
      await stopAttending();
    }
  }

  /** Whether a running run has lost its caller and come to an end. Takes as long as it does to tell. */
  async turnsOutAbandoned({ id, leaseUntil }: RunRecord, signal: AbortSignal): Promise<boolean> {
    const deadline = Date.now() + 60_000;
    while (leaseUntil !== null && Date.now() < deadline && (await pause(POLL_MS, signal))) {
      const now = await this.current(await this.runs.get(id));
      if (hasEnded(now)) return true;
      if (now.leaseUntil !== leaseUntil) return false;
    }
    return false;
  }

  private async enforce(run: RunRecord): Promise<void> {
    if (run.progress || (run.state !== 'STOPPING' && run.state !== 'PAUSING')) return;
    await this.peers.executor.stopExecution({
      ...refOf(run),
      reason: run.state === 'PAUSING' ? PAUSE_REASON : run.message,
    });
  }

  private async planResumption(run: RunRecord): Promise<RunRecord> {
    try {
      const { plan } = await this.peers.executor.prepareRedrive({ executionId: executionId(run.id), resume: true });
      return await this.runs.update(run, ({ state }) =>
        state === 'RUNNING' ? { plan, tries: run.tries + 1 } : undefined,
      );
    } catch (error) {
      if (!hasStatus(error, Status.INVALID_ARGUMENT)) throw error;
      return this.settle(run, () => ({ state: 'FAILED', message: messageOf(error) }));
    }
  }

  private async renewLease({ id }: RunRecord): Promise<void> {
    const leaseUntil = this.store.now() + LEASE_MS;
    const renewed = await this.runs.spread(
      id,
      // A child that another command left behind must be found out, not kept alive.
      (run, top) => (run.leaseUntil === null || run.owner !== top.owner ? undefined : { leaseUntil }),
      'descendants',
    );
    for (const run of renewed.filter(({ progress }) => !progress)) {
      await this.peers.executor.renewLease({ ...refOf(run), leaseUntil: new Date(leaseUntil) });
    }
  }

  private async executionOf(run: RunRecord): Promise<Execution | undefined> {
    try {
      return (await this.peers.executor.getExecution(refOf(run))).execution;
    } catch (error) {
      if (hasStatus(error, Status.NOT_FOUND)) return undefined;
      throw error;
    }
  }

  /** Progress is the executor's to keep. Only the end of an execution is stored here. */
  private async absorb(run: RunRecord, execution: Execution | undefined): Promise<RunRecord> {
    if (execution?.try !== run.tries) return run;
    const { state, message } = execution;
    if (state === 'RUNNING' || (state === 'STOPPING' && message === PAUSE_REASON)) return { ...run, execution };
    if (state === 'STOPPING') return { ...run, execution, state, message };
    if (isPausedAt(execution, run.tries)) {
      // It may have been resumed or cancelled since.
      const became = { PAUSING: 'PAUSED', STOPPING: 'STOPPED' } as Partial<Record<string, RunRecord['state']>>;
      return run.state === 'PAUSED'
        ? run
        : this.settle(run, (now) => ({ execution, plan: null, state: became[now.state] ?? now.state }));
    }
    const nothingLeftToCall = run.dryRun || (state === 'COMPLETED' && !execution.rows?.rejected);
    if (nothingLeftToCall) await this.peers.executor.release({ id: execution.id, inputOnly: true });
    return this.settle(run, () => ({ execution, state, message }));
  }

  /** A change that may end the run. */
  private async settle(run: RunRecord, transition: Transition): Promise<RunRecord> {
    const settled = await this.runs.update(run, (now) => {
      const changes = transition(now, now);
      return changes && hasEnded({ ...now, ...changes })
        ? { ...changes, plan: null, endedAt: this.store.now() }
        : changes;
    });
    if (hasEnded(settled)) this.notifications.announce(settled);
    return settled;
  }
}

function refOf({ id, tries }: RunRecord): { id: string; try: number } {
  return { id: executionId(id), try: tries };
}

function isPausedAt(execution: Execution | null, tries: number): boolean {
  return execution?.try === tries && execution.state === 'STOPPED' && execution.message === PAUSE_REASON;
}

/** Whether there is an execution to watch. */
export function isExecuting(run: RunRecord): boolean {
  return !hasEnded(run) && !run.progress && !run.plan && !isPausedAt(run.execution, run.tries);
}
