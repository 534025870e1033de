import { Injectable } from '@nestjs/common';
import { Status } from 'nice-grpc';
import type { Execution } from '#contracts/executor';
import { Config } from '#platform/config';
import { hasStatus } from '#platform/errors';
import { Peers } from '#platform/grpc/peers';
import { CALLER_GONE, hasEnded } from '#platform/jobs/states';
import { LEASE_MS, Store } from '#platform/store/store';
import { every, pause } from '#platform/waiting';
import { NotifyTask } from '../notifications/notify-task';
import { executionId, type RunRecord } from './records';
import { Runs } from './runs';

const RENEW_MS = 1000;

/** Keeps a run in step with its execution. Every step is safe to repeat, by any scheduler. */
@Injectable()
export class Tracker {
  constructor(
    private readonly runs: Runs,
    private readonly notifications: NotifyTask,
    private readonly peers: Peers,
    private readonly store: Store,
    private readonly config: Config,
  ) {}

  /** Has the executor start the try that was just stored, if it has not yet. */
  async launch(run: RunRecord): Promise<RunRecord> {
    const { plan, leaseUntil } = run;
    if (hasEnded(run)) this.notifications.announce(run);
    if (plan && !hasEnded(run)) {
      const lease = leaseUntil === null ? undefined : new Date(leaseUntil);
      const { execution } = await this.peers.executor.startExecution({ ...refOf(run), plan, leaseUntil: lease });
      run = await this.runs.update(run, { plan: null, execution });
    }
    // It may have been cancelled while there was no execution to stop.
    if (run.state === 'STOPPING') await this.peers.executor.stopExecution({ ...refOf(run), reason: run.message });
    return run;
  }

  /** The run as it is now. This is also where a command that was killed is found out. */
  async current(run: RunRecord): Promise<RunRecord> {
    if (hasEnded(run)) return run;
    const abandoned = run.owner !== '' && run.owner !== this.config.owner && this.store.hasExpired(run.leaseUntil);
    if (abandoned) await this.peers.executor.stopExecution({ ...refOf(run), reason: CALLER_GONE, abandoned });
    const now = await this.absorb(run, await this.executionOf(run));
    return abandoned && !hasEnded(now) ? this.end(run, { state: 'STOPPED', message: CALLER_GONE }) : now;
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
      while (!hasEnded(run)) {
        // With a plan still stored, there is no execution to watch yet.
        if (run.plan) await pause(50, watching);
        else {
          for await (const { execution } of this.peers.executor.watchExecution(refOf(run), { signal: watching })) {
            const now = await this.absorb(run, execution);
            if (!hasEnded(now)) yield now;
          }
        }
        watching.throwIfAborted();
        run = await this.runs.get(run.id);
      }
      yield run;
    } catch (error) {
      throw failure.signal.aborted ? failure.signal.reason : error;
    } finally {
      await stopAttending();
    }
  }

  async cancel(run: RunRecord, reason: string, cancelledBy: string): Promise<RunRecord> {
    const now = await this.current(run);
    if (hasEnded(now)) return now;
    const stopping = await this.runs.update(run, { state: 'STOPPING', message: reason, cancelledBy });
    await this.peers.executor.stopExecution({ ...refOf(run), reason });
    return this.current(stopping);
  }

  /** Whether a running run has lost its caller and come to an end. Takes as long as it does to tell. */
  async turnsOutAbandoned({ id, leaseUntil }: RunRecord, signal: AbortSignal): Promise<boolean> {
    const deadline = Date.now() + 60_000;
    while (leaseUntil !== null && Date.now() < deadline && (await pause(100, signal))) {
      const now = await this.current(await this.runs.get(id));
      if (hasEnded(now)) return true;
      if (now.leaseUntil !== leaseUntil) return false;
    }
    return false;
  }

  private async renewLease(run: RunRecord): Promise<void> {
    const leaseUntil = this.store.now() + LEASE_MS;
    await this.runs.update(run, { leaseUntil });
    await this.peers.executor.renewLease({ ...refOf(run), leaseUntil: new Date(leaseUntil) });
  }

  private async executionOf(run: RunRecord): Promise<Execution | undefined> {
    try {
      return (await this.peers.executor.getExecution(refOf(run))).execution;
    } catch (error) {
      if (hasStatus(error, Status.NOT_FOUND)) return undefined;
      throw error;
    }
  }

  /** Progress is the executor's to keep. Only the end is stored here. */
  private async absorb(run: RunRecord, execution: Execution | undefined): Promise<RunRecord> {
    if (execution?.try !== run.tries) return run;
    const news = { execution, state: execution.state, message: execution.message };
    if (!hasEnded(execution)) return { ...run, ...news };
    const nothingLeftToCall = run.dryRun || (execution.state === 'COMPLETED' && !execution.rows?.rejected);
    if (nothingLeftToCall) await this.peers.executor.release({ id: execution.id, inputOnly: true });
    return this.end(run, news);
  }

  private async end(run: RunRecord, how: Partial<RunRecord>): Promise<RunRecord> {
    const ended = await this.runs.update(run, { ...how, plan: null, endedAt: this.store.now() });
    this.notifications.announce(ended);
    return ended;
  }
}

function refOf({ id, tries }: RunRecord): { id: string; try: number } {
  return { id: executionId(id), try: tries };
}
