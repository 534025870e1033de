import type { Wait } from '#contracts/run';
import { Wakeup } from '#platform/waiting';
import type { PendingCall } from './pending-call';

/**
 * What the attempts at a service, taken together, say about it. A call that keeps failing cannot tell by itself
 * whether its rows or the service are at fault, but it can from what becomes of the calls after it.
 */
export class Health {
  /** Rings when the service answers, for calls that wait to see whether it will. */
  readonly changed = new Wakeup();
  /** Whether a call has succeeded in this try. */
  hasSucceeded = false;
  /** Calls that ended in doubt since the service last answered. */
  doubtsInARow = 0;
  /** After a call in doubt, or a pause during a wait, no attempt starts before this moment. */
  quietUntil = 0;
  /** The error of that call. */
  lastDoubt = '';
  private attempts = 0;
  private latestServed = 0;
  private latestDoubt = 0;
  private latestRecovery = 0;
  private latestFailing = 0;
  private latestStuck = 0;
  private failingSince: number | undefined;
  private failingUntil = 0;
  private readonly failing = new Set<PendingCall>();

  holdBack({ reason, until }: Wait): void {
    this.quietUntil = performance.now() + Number(until) - Date.now();
    this.lastDoubt = reason;
  }

  noteStart(pending: PendingCall): void {
    pending.latestAttempt = ++this.attempts;
    pending.firstAttempt ||= pending.latestAttempt;
  }

  /** The service answered the attempt, with a success or a refusal. */
  noteServed(pending: PendingCall, succeeded: boolean): void {
    this.latestServed = Math.max(this.latestServed, pending.latestAttempt);
    if (this.failing.delete(pending)) this.latestRecovery = this.attempts;
    this.hasSucceeded ||= succeeded;
    this.doubtsInARow = this.quietUntil = 0;
    this.failingSince = undefined;
    this.changed.wake();
  }

  /** The attempt failed, and the call is to be made again. */
  noteFailure(pending: PendingCall): void {
    this.failing.add(pending);
    this.failingUntil = performance.now();
    this.failingSince ??= this.failingUntil;
    this.latestFailing = Math.max(this.latestFailing, pending.firstAttempt);
    if (!this.seemsDown) pending.strikes++;
  }

  noteStuck(pending: PendingCall): void {
    this.latestStuck = Math.max(this.latestStuck, pending.firstAttempt);
  }

  /** Calls that were in flight together and were lost together count once. Each timeout counts, since those are slow. */
  noteDoubt(pending: PendingCall): void {
    const { code, message } = pending.error!;
    this.lastDoubt = message;
    if (pending.latestAttempt <= this.latestDoubt && code !== 'DEADLINE_EXCEEDED') return;
    this.doubtsInARow++;
    this.latestDoubt = this.attempts;
  }

  /** The call will not be made again. */
  forget(pending: PendingCall): void {
    this.failing.delete(pending);
  }

  /** Whether the service has served a call that was first made after this one. */
  hasServedSince(pending: PendingCall): boolean {
    return this.latestServed > pending.firstAttempt;
  }

  /** Whether it has served one since this call was last made. */
  hasServedSinceLatest(pending: PendingCall): boolean {
    return this.latestServed > pending.latestAttempt;
  }

  /** Whether other calls have failed and then been served since this one began, so that its failures may be chance. */
  isFlakyFor(pending: PendingCall): boolean {
    return this.latestRecovery >= pending.firstAttempt;
  }

  /** Whether a call has failed, and none that was first made after it has been served. */
  get seemsDown(): boolean {
    return this.latestFailing > this.latestServed;
  }

  /** Whether such a call has also spent its attempts. */
  get isDown(): boolean {
    return this.latestStuck > this.latestServed;
  }

  /** How many of the calls that are failing now have had none served after them. */
  countUnexplained(): number {
    return [...this.failing].filter((pending) => !this.hasServedSince(pending)).length;
  }

  /** How long calls have been failing with none served. It ends at the last failure, since the service may be back. */
  get downMs(): number {
    return this.failingSince === undefined ? 0 : this.failingUntil - this.failingSince;
  }
}
