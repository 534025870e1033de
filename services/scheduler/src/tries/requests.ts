import { Injectable } from '@nestjs/common';
import type { Run } from '#contracts/run';
import { PreconditionError } from '#platform/errors';
import { hasEnded } from '#job/jobs/states';
import { answer } from '../runs/answers';
import { toRun, type RunRecord } from '../runs/records';
import { Runs } from '../runs/runs';
import { Tracker } from './tracker';
import { Watcher } from './watcher';

export interface Asker {
  /** Who is recorded as having started the try. */
  caller: string;
  attached: boolean;
  signal: AbortSignal;
  /** The run that invokes this one for one of its rows. */
  parent?: string;
}

export interface Request extends Asker {
  requestId: string;
  /** How many tries the run had when the caller looked at it, if they say. */
  expectedTries?: number;
}

/** Whether the run can have no new try now, because it is under way or is no longer as the caller saw it. */
export function isTaken(run: RunRecord, { expectedTries }: Request): boolean {
  return !hasEnded(run) || (expectedTries || run.tries) !== run.tries;
}

/** Undefined: something changed while we looked, so look again. */
export type Answer = Promise<Run | undefined>;

/** Makes a request for a try safe to send twice, and safe to race with another. */
@Injectable()
export class Requests {
  constructor(
    private readonly runs: Runs,
    private readonly tracker: Tracker,
    private readonly watcher: Watcher,
  ) {}

  /** The run that this request has started before, or else the first answer that the attempt gives. */
  async once({ requestId, signal }: Request, attempt: () => Answer): Promise<Run> {
    for (;;) {
      signal.throwIfAborted();
      const repeated = await this.runs.startedBy(requestId);
      const run = repeated ? toRun(await this.tracker.current(repeated)) : await attempt();
      if (run) return run;
    }
  }

  /** The answer for a run that `isTaken`. @throws PreconditionError if the caller has not seen its latest try. */
  async turnAway(run: RunRecord, { requestId, expectedTries, signal }: Request): Answer {
    // Its latest try may come from this very request, sent twice.
    if (await this.runs.startedBy(requestId)) return undefined;
    if (expectedTries && expectedTries !== run.tries)
      throw new PreconditionError(
        `${run.startedBy} has started another try of run ${run.id} since you looked, so this request and any changes ` +
          'in it were not used. Look at the run again.',
      );
    if (await this.watcher.turnsOutAbandoned(run, signal)) return undefined;
    return answer(run, 'ALREADY_RUNNING', run.state === 'PAUSED' ? 'It is paused.' : 'It is running now.');
  }
}
