import type { Call, CallError } from '../targets/target';

/** A call that has no outcome yet, and what its attempts have shown so far. */
export class PendingCall {
  /** The error of its latest attempt. */
  error: CallError | undefined;
  /** Attempts that failed, apart from those that were throttled or refused for their credentials. */
  failures = 0;
  /** Those of the failures that came while the service was serving other calls. */
  strikes = 0;
  throttles = 0;
  throttledMs = 0;
  /** Attempts in a row whose credentials were refused. */
  refusedLogins = 0;
  resentAfterForbidden = false;
  /** Whether the service may have acted on any attempt, or stored its key. */
  mayHaveTakenEffect = false;
  /** Its first and its latest attempt, among all that the service was sent, counted from 1. */
  firstAttempt = 0;
  latestAttempt = 0;

  constructor(
    readonly call: Call,
    readonly key: string,
  ) {}

  /** For messages. */
  get place(): string {
    const { rows } = this.call;
    return `${rows.length > 1 ? 'in the batch from' : 'at'} line ${rows[0]!.line}`;
  }
}
