import { Injectable } from '@nestjs/common';
import type { Run } from '#contracts/run';
import { PreconditionError } from '#platform/errors';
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

export function isStale({ expectedTries }: Request, { tries }: RunRecord): boolean {
  return Boolean(expectedTries) && expectedTries !== tries;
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

  /** Refuses a stale request, unless the try that overtook it is its own. */
  async overtaken(run: RunRecord, { requestId }: Request): Answer {
    if (await this.runs.startedBy(requestId)) return undefined;
    throw new PreconditionError(
      `${run.startedBy} has started another try of run ${run.id} since you looked, so this request and any changes ` +
        'in it were not used. Look at the run again.',
    );
  }

  async alreadyRunning(run: RunRecord, { requestId, signal }: Request): Answer {
    // It may be this very request, sent twice.
    if ((await this.runs.startedBy(requestId)) || (await this.watcher.turnsOutAbandoned(run, signal))) return undefined;
    return answer(run, 'ALREADY_RUNNING', run.state === 'PAUSED' ? 'It is paused.' : 'It is running now.');
  }
}
