import { Injectable } from '@nestjs/common';
import { isDeepStrictEqual } from 'node:util';
import { Config } from '#platform/config';
import { Peers } from '#platform/grpc/peers';
import { hasEnded } from '#job/jobs/states';
import { Leases } from '#platform/leases';
import { every, pause } from '#platform/timing';
import { executionRef, type RunRecord } from '../runs/records';
import { Runs } from '../runs/runs';
import { isExecuting, Tracker } from './tracker';

const RENEW_MS = 1000;
const POLL_MS = 100;

/** Waits on runs for those who want their outcome, and keeps the leases of attached ones. */
@Injectable()
export class Watcher {
  constructor(
    private readonly runs: Runs,
    private readonly tracker: Tracker,
    private readonly leases: Leases,
    private readonly peers: Peers,
    private readonly config: Config,
  ) {}

  /** Yields the run as it changes, the last time when it has ended. With `hold`, renews its lease meanwhile. */
  async *watch(run: RunRecord, hold: boolean, signal: AbortSignal): AsyncGenerator<RunRecord> {
    const failure = new AbortController();
    const watching = AbortSignal.any([signal, failure.signal]);
    const attend = async (): Promise<void> => {
      if (run.leaseUntil === null || hasEnded(run)) return;
      if (hold) await this.renewLease(run);
      else if (run.owner !== this.config.owner) await this.tracker.current(await this.runs.get(run.id));
    };
    const stopAttending = every(RENEW_MS, attend, (error) => failure.abort(error));
    try {
      for (let shown: RunRecord | undefined; !hasEnded(run); run = await this.runs.get(run.id)) {
        if (isExecuting(run)) {
          for await (const now of this.tracker.watchExecution(run, watching)) if (!hasEnded(now)) yield now;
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

  /** The run once it has ended. See `watch`. */
  async outcome(id: string, hold: boolean, signal: AbortSignal): Promise<RunRecord> {
    let run = await this.runs.get(id);
    for await (run of this.watch(run, hold, signal));
    return run;
  }

  /** Whether a running run has lost its caller and come to an end. Takes as long as it does to tell. */
  async turnsOutAbandoned({ id, leaseUntil }: RunRecord, signal: AbortSignal): Promise<boolean> {
    const deadline = Date.now() + 60_000;
    while (leaseUntil !== null && Date.now() < deadline && (await pause(POLL_MS, signal))) {
      const now = await this.tracker.current(await this.runs.get(id));
      if (hasEnded(now)) return true;
      if (now.leaseUntil !== leaseUntil) return false;
    }
    return false;
  }

  private async renewLease({ id }: RunRecord): Promise<void> {
    const leaseUntil = this.leases.nextExpiry();
    const renewed = await this.runs.updateTree(
      id,
      // A child that another command left behind must be found out, not kept alive.
      (run, top) => (run.leaseUntil === null || run.owner !== top.owner ? undefined : { leaseUntil }),
    );
    for (const run of renewed.filter(({ kind }) => kind === 'JOB')) {
      await this.peers.executor.renewLease({ ...executionRef(run), leaseUntil: new Date(leaseUntil) });
    }
  }
}
