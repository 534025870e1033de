import { Wait } from '#contracts/run';
import type { PendingCall } from './pending-call';
import type { Results } from './results';

/** Shorter waits are over before anybody could read about them. */
const NOTICEABLE_MS = 500;

/** The calls of a partition that are held back, so that the run can say why. */
export class Waits {
  private readonly waits = new Map<PendingCall, { reason: string; until: number; asked: boolean }>();

  constructor(private readonly results: Pick<Results, 'noteWait'>) {}

  /** The call counts as waiting until it has an outcome, so that the reason does not flicker with each attempt. */
  begin(pending: PendingCall, ms: number, reason = pending.error?.message ?? ''): void {
    if (ms < NOTICEABLE_MS && !this.waits.has(pending)) return;
    this.waits.set(pending, { reason, until: Date.now() + ms, asked: Boolean(pending.error?.retryAfterMs) });
    this.results.noteWait(() => this.soonest());
  }

  end(pending: PendingCall): void {
    if (this.waits.delete(pending)) this.results.noteWait(() => this.soonest());
  }

  private soonest(): Wait {
    const waits = [...this.waits.values()].sort((a, b) => a.until - b.until);
    const wait = waits.find(({ until }) => until > Date.now()) ?? waits.at(-1);
    return wait ? { ...wait, until: new Date(wait.until) } : Wait.create();
  }
}
