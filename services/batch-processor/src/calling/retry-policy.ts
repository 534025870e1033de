import { type Job, Retry } from '#contracts/job';
import { attemptsOf } from '#job/jobs/attempts';
import { millis } from '#platform/durations';
import type { CallError } from '../targets/target';

/** The codes that `retry.on` replaces. */
const USUALLY_RETRIED = ['UNAVAILABLE', 'RESOURCE_EXHAUSTED', 'ABORTED', '408', '425', '429', '503'];

/** What a job says about failed attempts. */
export class RetryPolicy {
  readonly attempts: number;
  /** Whether the job chose `attempts`, and so wants no more than it takes to tell a bad row from an outage. */
  readonly isLimited: boolean;
  readonly maxThrottleWaitMs: number;
  readonly maxOutageWaitMs: number;
  private readonly atMostOnce: boolean;
  private readonly retry: Retry;
  private readonly accept: readonly string[];

  constructor(
    { retry = Retry.create(), accept, atMostOnce }: Job,
    readonly idempotent: boolean,
  ) {
    this.atMostOnce = atMostOnce;
    this.retry = retry;
    this.accept = accept;
    this.attempts = attemptsOf(retry);
    this.isLimited = retry.attempts > 0;
    this.maxThrottleWaitMs = millis(retry.maxThrottleWait);
    this.maxOutageWaitMs = this.isLimited ? 0 : millis(retry.maxOutageWait);
  }

  /** Only the service's own answer can be accepted, and not a plea to come back later that shares its code. */
  accepts({ kind, code, cutsListShort }: CallError): boolean {
    if (!this.accept.includes(code) || kind === 'unsent' || cutsListShort) return false;
    if (kind === 'unanswered') return code !== 'UNAVAILABLE';
    return kind !== 'throttled' || USUALLY_RETRIED.includes(code);
  }

  repeats({ kind, code, retryAfterMs }: CallError): boolean {
    const { on } = this.retry;
    if (retryAfterMs === 'never') return false;
    // A lost connection shares its code with failures that did not take effect.
    if (kind === 'timeout' || kind === 'unanswered') return this.idempotent || (on.includes(code) && !this.atMostOnce);
    if (on.includes(code)) return true;
    const hadNoEffect = kind === 'unsent' || kind === 'unavailable' || kind === 'throttled';
    return hadNoEffect && !(on.length > 0 && USUALLY_RETRIED.includes(code));
  }

  /** Jittered, so that calls that failed together do not return together. */
  backoffMs(waitsBefore: number): number {
    const ceiling = Math.min(millis(this.retry.backoff) * 2 ** waitsBefore, millis(this.retry.maxBackoff));
    return ceiling * (0.5 + Math.random() / 2);
  }
}
