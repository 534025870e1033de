import type { FailedCall_Kind } from '#contracts/batch_processor';
import type { InputFile } from '#contracts/dataset';
import { andThen, orElse, type Soon } from '#platform/soon';
import { pause } from '#platform/timing';
import type { Place } from '#rows/block';
import {
  CallError,
  type CallErrorKind,
  isRejection,
  type OutputRows,
  type PartitionServices,
  type Reply,
} from '../targets/target';
import type { Release } from './adaptive-limit';
import type { Load } from './capacity-estimate';
import { type CallFailure, mayHaveTakenEffect, type Outcome, rejectionFor } from './outcome';
import type { PendingCall } from './pending-call';
import type { Permits } from './permits';
import type { Results } from './results';
import type { Service } from './service';
import type { Waits } from './waits';

const LOADS: Record<CallErrorKind, Load> = {
  unsent: 'failing',
  unavailable: 'failing',
  throttled: 'throttled',
  timeout: 'failing',
  unanswered: 'failing',
  refused: 'served',
  unauthenticated: 'unknown',
  forbidden: 'served',
  serverError: 'served',
  unreadable: 'served',
  misconfigured: 'unknown',
};

/** What each answer that is no success makes of a call, in a job that is idempotent and in any other. */
const REFUSALS: Partial<Record<CallErrorKind, Record<'idempotent' | 'other', FailedCall_Kind>>> = {
  refused: { idempotent: 'BAD_ROW', other: 'BAD_ROW' },
  unreadable: { idempotent: 'BAD_ROW', other: 'IN_DOUBT' },
  forbidden: { idempotent: 'REPEATABLE', other: 'REPEATABLE' },
  serverError: { idempotent: 'REPEATABLE', other: 'SERVER_ERROR' },
};

/** How often a call must fail while others are served before its rows get the blame. */
const STRIKES = { limited: 1, usual: 3, flaky: 8 };

/** How long a halt waits for the rest of a row's pages or stream, which may never end. */
const GRACE_MS = 5000;

/** The outcome of a call, or how many milliseconds to wait before its next attempt. */
type Next = Outcome | number;

/** Undefined if the partition has halted. */
type Attempted = Reply | CallError | undefined;

/** Sees one call through its attempts, and decides whose fault it is if none succeeds. */
export class Caller implements PartitionServices {
  private hasSeenCost = false;
  private haltedAt = Infinity;

  constructor(
    private readonly service: Service,
    private readonly permits: Permits,
    private readonly waits: Waits,
    private readonly results: Pick<Results, 'time' | 'charge' | 'log' | 'begin' | 'room' | 'files'>,
    private readonly halt: AbortSignal,
    private readonly handover: AbortSignal,
  ) {
    halt.addEventListener('abort', () => (this.haltedAt = performance.now()));
  }

  /** A call that comes back stuck can be passed in again. `earlier` is what its rows got as part of another call. */
  call(pending: PendingCall, earlier?: CallError): Soon<Outcome> {
    return andThen(earlier ?? this.attempt(pending), (answer) =>
      answer instanceof CallError ? this.persist(answer, pending) : this.conclude(answer, pending),
    );
  }

  /** Rejects the rows of a call that keeps failing, although the service does not seem to be down. */
  blame(pending: PendingCall): Outcome {
    const failure = failureOf(pending, 'BAD_ROW');
    const attempts = pending.failures > 1 ? ` (${pending.failures} attempts)` : '';
    return { kind: 'rejected', failure: { ...failure, message: failure.message + attempts } };
  }

  async permit(): Promise<void> {
    if (this.service.job.rateLimit > 0) await this.permits.acquireFurther();
  }

  get files(): InputFile[] {
    return this.results.files;
  }

  log(row: Place | undefined, text: () => string): void {
    this.results.log(row, text);
  }

  /** Adds rows to a result that is not finished yet, and waits until there is room for more. */
  async extend(pending: PendingCall, rows: OutputRows): Promise<void> {
    pending.mayHaveTakenEffect ||= !this.service.policy.idempotent;
    (pending.result ??= this.results.begin(pending.call.rows[0]!)).add(rows);
    await this.results.room();
  }

  private async collect(pending: PendingCall, rows: OutputRows): Promise<void> {
    await this.extend(pending, rows);
    if (!this.isInGrace) this.halt.throwIfAborted();
  }

  private get isInGrace(): boolean {
    return performance.now() < this.haltedAt + GRACE_MS;
  }

  private async persist(answer: Attempted, pending: PendingCall): Promise<Outcome> {
    for (; answer instanceof CallError; answer = await this.attempt(pending)) {
      const next = await this.judge(answer, pending);
      if (typeof next !== 'number') return next;
      this.waits.begin(pending, next);
      await pause(next, this.halt);
    }
    return this.conclude(answer, pending);
  }

  private attempt(pending: PendingCall): Soon<Attempted> {
    const { limit, health } = this.service;
    const mayGoNow = health.quietUntil === 0 && !limit && !this.needsPermit() && !this.halt.aborted;
    return mayGoNow ? this.send(pending) : this.sendInTurn(pending);
  }

  private async sendInTurn(pending: PendingCall): Promise<Attempted> {
    const { limit, health } = this.service;
    if (health.quietUntil > 0) await this.keepQuiet(pending);
    const release = limit && (await limit.acquire(this.halt));
    if (this.needsPermit() && !this.halt.aborted) await this.permits.acquire();
    if (this.halt.aborted) {
      // A row that is left between two pages has them all called again. A limit to cost cannot wait for it.
      if (pending.page === 1 || pending.error || this.service.job.cost || !this.isInGrace) {
        release?.('unknown', 0);
        return undefined;
      }
      await this.permit();
    }
    return this.send(pending, release);
  }

  private send(pending: PendingCall, release?: Release): Soon<Attempted> {
    const isRetry = pending.error !== undefined;
    const started = performance.now();
    const end = (load: Load): void => {
      const ms = performance.now() - started;
      release?.(load, ms);
      this.results.time(ms, isRetry);
    };
    this.service.health.noteStart(pending);
    // A stream starts again from its first message.
    if (pending.page === 1) pending.result = undefined;
    const served = (reply: Reply): Attempted => {
      end('served');
      this.charge(reply.cost, !reply.outputs.every(isRejection));
      return reply;
    };
    const failed = (error: unknown): Attempted => {
      end(error instanceof CallError ? LOADS[error.kind] : 'unknown');
      if ([this.handover, this.halt].some(({ aborted, reason }) => aborted && error === reason)) return undefined;
      if (!(error instanceof CallError)) throw error;
      this.charge(error.cost, false);
      return error;
    };
    const collect = (rows: OutputRows): Promise<void> => this.collect(pending, rows);
    return orElse(() => andThen(pending.call.send(pending.key, this.handover, this, collect), served), failed);
  }

  /** Until a reply has had the number at `cost.of`, the executor may end the run for the lack of it. */
  private needsPermit(): boolean {
    const { rateLimit, cost } = this.service.job;
    return rateLimit > 0 || (cost !== undefined && (cost.max > 0 || cost.rateLimit > 0 || !this.hasSeenCost));
  }

  private charge(cost: number | undefined, isSuccess: boolean): void {
    if (!this.service.job.cost) return;
    this.hasSeenCost ||= cost !== undefined;
    if (cost !== undefined || isSuccess) this.results.charge(cost);
  }

  /** While calls end in doubt, each costs its rows. So they go one at a time, with longer and longer gaps. */
  private async keepQuiet(pending: PendingCall): Promise<void> {
    const { health, policy } = this.service;
    const isOver = (): boolean => this.halt.aborted || health.quietUntil <= performance.now();
    while (!isOver()) {
      const ms = health.quietUntil - performance.now();
      this.waits.begin(pending, ms, health.lastDoubt);
      await health.changed.untilAtMost(ms, isOver);
    }
    if (health.quietUntil > 0) health.quietUntil = performance.now() + policy.backoffMs(health.doubtsInARow - 1);
  }

  private conclude(reply: Reply | undefined, pending: PendingCall): Outcome {
    if (!reply) return { kind: 'abandoned' };
    this.service.health.noteServed(pending, true);
    return { kind: 'succeeded', reply };
  }

  private async judge(error: CallError, pending: PendingCall): Promise<Next> {
    const { health, policy } = this.service;
    const { kind, code, message } = error;
    pending.error = error;
    pending.mayHaveTakenEffect ||= mayHaveTakenEffect(error);
    if (kind === 'misconfigured') return { kind: 'fault', message };
    if (policy.accepts(error)) return this.conclude(pending.call.emptyReply(code), pending);
    if (kind === 'unauthenticated') return this.afterRefusedLogin(pending);
    pending.refusedLogins = 0;

    const repeats = policy.repeats(error);
    if ((kind === 'timeout' || kind === 'unanswered') && !repeats) {
      health.noteDoubt(pending);
      health.quietUntil = performance.now() + policy.backoffMs(health.doubtsInARow - 1);
      return { kind: 'inDoubt', failure: failureOf(pending, policy.idempotent ? 'BAD_ROW' : 'IN_DOUBT') };
    }
    health.quietUntil = 0;
    if (kind === 'throttled' && repeats) return this.afterThrottling(pending);
    if (REFUSALS[kind] || error.retryAfterMs === 'never') return this.afterRefusal(pending, repeats);
    return this.afterFailure(pending, repeats);
  }

  /** Credentials are read again for each retry. If those are refused too, and no other call is served, none will do. */
  private afterRefusedLogin(pending: PendingCall): Next {
    const { health, job } = this.service;
    const othersGetIn = health.hasServedSince(pending) && pending.refusedLogins < STRIKES.usual;
    // Threads share a token, so the one that replaced a refused token may have run out too before this call used it.
    const mayBeUnlucky = job.auth && health.hasSucceeded && pending.refusedLogins < STRIKES.flaky;
    if (++pending.refusedLogins === 1 || othersGetIn || mayBeUnlucky) return 0;
    return { kind: 'fault', message: `The service refused the credentials: ${pending.error!.message}` };
  }

  private afterThrottling(pending: PendingCall): Next {
    const { policy } = this.service;
    const { retryAfterMs, message } = pending.error!;
    const wait = Number(retryAfterMs) || policy.backoffMs(pending.throttles++);
    pending.throttledMs += wait;
    if (pending.throttledMs <= policy.maxThrottleWaitMs) return wait;
    const until = retryAfterMs ? `, until ${new Date(Date.now() + wait).toISOString()}` : '';
    return {
      kind: 'fault',
      message: `The service throttles for longer than retry.maxThrottleWait${until}: ${message}`,
    };
  }

  private async afterRefusal(pending: PendingCall, repeats: boolean): Promise<Next> {
    const { health, policy } = this.service;
    const { kind, retryAfterMs } = pending.error!;
    if (kind === 'forbidden' && retryAfterMs !== 'never' && !pending.resentAfterForbidden) {
      pending.resentAfterForbidden = true;
      // If they cannot be read, the next attempt says why.
      if (await pending.call.renewCredentials().catch(() => true)) return 0;
    }
    if (repeats && ++pending.failures < policy.attempts) return this.delayMs(pending, pending.failures - 1);
    health.noteServed(pending, false);
    const refusal = REFUSALS[kind]?.[policy.idempotent ? 'idempotent' : 'other'] ?? 'BAD_ROW';
    return { kind: 'rejected', failure: failureOf(pending, refusal) };
  }

  /** The call got no answer to speak of, and repeating it does no harm. */
  private afterFailure(pending: PendingCall, repeats: boolean): Next {
    const { health, policy } = this.service;
    health.noteFailure(pending);
    const hasAttemptsLeft = ++pending.failures < policy.attempts && repeats;
    if (!health.hasServedSince(pending)) {
      // Once one call is stuck, the others need not spend their attempts to learn the same.
      return hasAttemptsLeft && !health.isDown ? this.delayMs(pending, pending.failures - 1) : { kind: 'stuck' };
    }
    const strikes = policy.isLimited || !repeats ? 'limited' : health.isFlakyFor(pending) ? 'flaky' : 'usual';
    if (!hasAttemptsLeft && pending.strikes >= STRIKES[strikes]) return this.blame(pending);
    if (!hasAttemptsLeft && health.seemsDown) return { kind: 'stuck' };
    return this.delayMs(pending, Math.max(0, pending.strikes - 1));
  }

  private delayMs({ error }: PendingCall, waitsBefore: number): number {
    const { policy } = this.service;
    const asked = typeof error?.retryAfterMs === 'number' ? error.retryAfterMs : undefined;
    return Math.min(asked ?? policy.backoffMs(waitsBefore), policy.maxThrottleWaitMs);
  }
}

function failureOf(pending: PendingCall, kind: FailedCall_Kind): CallFailure {
  return { ...pending.locate(rejectionFor(pending.error!)), kind, mayHaveTakenEffect: pending.mayHaveTakenEffect };
}
