import { hash } from 'node:crypto';
import type { InputFile } from '#contracts/dataset';
import { lineOf } from '#rows/places';
import type { Call, CallError, Key, Reply } from '../targets/target';
import type { GrowingResult } from './growing-result';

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
  /** What the row's earlier pages have given, or the messages of the stream so far. */
  result: GrowingResult | undefined;

  constructor(
    readonly call: Call,
    readonly key: Key,
    readonly page = 1,
  ) {}

  /** Each page is a call of its own, with its own key and attempts. */
  followedBy({ call, id }: NonNullable<Reply['nextPage']>): PendingCall {
    const next = new PendingCall(call, hash('sha256', `${String(this.key)}\n${id}`).slice(0, 32), this.page + 1);
    return Object.assign(next, { result: this.result, mayHaveTakenEffect: this.mayHaveTakenEffect });
  }

  /** The failure, with the page on which it came if that is not the first. */
  locate<Failure extends { message: string }>(failure: Failure): Failure {
    return this.page > 1 ? { ...failure, message: `${failure.message} (page ${this.page})` } : failure;
  }

  /** For messages. */
  placeIn(files: InputFile[]): string {
    const { rows } = this.call;
    return `${rows.length > 1 ? 'in the batch from' : 'at'} line ${lineOf(rows[0]!, files)}`;
  }
}
