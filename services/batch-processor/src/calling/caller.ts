import { millis } from '#platform/durations';
import type { Failure } from '#platform/rows/reject';
import { pause } from '#platform/timing';
import { CallError, type Call, type CallErrorKind, type Reply } from '../targets/target';
import type { Load } from './capacity-estimate';
import type { Permits } from './permits';
import type { Results } from './results';
import type { Service } from './service';

export type Outcome =
  | { kind: 'succeeded'; reply: Reply }
  | ({ kind: 'rejected' | 'timedOut' } & Failure)
  /** The service is at fault. The rows stay unprocessed, and the run cannot go on. */
  | { kind: 'fault'; message: string }
  /** The partition halted before the call had an answer. */
  | { kind: 'abandoned' };

const RETRIED_BY_DEFAULT = ['UNAVAILABLE', 'RESOURCE_EXHAUSTED', 'CANCELLED', '429', '502', '503'];

const LOADS: Record<CallErrorKind, Load> = {
  refused: 'served',
  throttled: 'throttled',
  unavailable: 'failing',
  timeout: 'failing',
  unauthenticated: 'unknown',
  misconfigured: 'unknown',
};

/** What one call has spent so far. */
interface Spent {
  attempts: number;
  throttles: number;
  throttledMs: number;
  renewedSecrets: boolean;
}

/** Sees one call through its attempts, and decides whose fault it is if none succeeds. */
export class Caller {
  constructor(
    private readonly service: Service,
    private readonly permits: Permits,
    private readonly results: Pick<Results, 'time'>,
    private readonly halt: AbortSignal,
    private readonly handover: AbortSignal,
  ) {}

  async call(call: Call, key: string): Promise<Outcome> {
    const spent: Spent = { attempts: 0, throttles: 0, throttledMs: 0, renewedSecrets: false };
    for (let isRetry = false; ; isRetry = true) {
      const answer = await this.attempt(call, key, isRetry);
      if (!answer) return { kind: 'abandoned' };
      if (!(answer instanceof CallError)) return { kind: 'succeeded', reply: answer };
      const next = this.judge(answer, call, spent);
      if (typeof next !== 'number') return next;
      await pause(next, this.halt);
    }
  }

  private async attempt(call: Call, key: string, isRetry: boolean): Promise<Reply | CallError | undefined> {
    const { job, limit } = this.service;
    const release = limit && (await limit.acquire(this.halt));
    if (job.rateLimit > 0 && !this.halt.aborted) await this.permits.acquire();
    if (this.halt.aborted) {
      release?.('unknown', 0);
      return undefined;
    }
    const started = performance.now();
    try {
      const reply = await call.send(key, this.handover);
      release?.('served', performance.now() - started);
      return reply;
    } catch (error) {
      if (this.handover.aborted && error === this.handover.reason) return undefined;
      if (!(error instanceof CallError)) throw error;
      release?.(LOADS[error.kind], performance.now() - started);
      return error;
    } finally {
      this.results.time(performance.now() - started, isRetry);
    }
  }

  /** The outcome, or how long to wait before the next attempt. */
  private judge(error: CallError, call: Call, spent: Spent): Outcome | number {
    const { kind, code, message, retryAfterMs } = error;
    const { accept, retry, idempotent } = this.service.job;
    if (kind === 'misconfigured') return { kind: 'fault', message };
    if (accept.includes(code)) return { kind: 'succeeded', reply: call.emptyReply(code) };
    if (kind === 'unauthenticated') {
      if (spent.renewedSecrets) return { kind: 'fault', message: `The service refused the credentials: ${message}` };
      spent.renewedSecrets = true;
      return 0;
    }

    const listed = (retry?.on.length ? retry.on : RETRIED_BY_DEFAULT).includes(code);
    if (retryAfterMs !== 'never' && (listed || (kind === 'timeout' && idempotent))) {
      if (kind === 'throttled') {
        const wait = retryAfterMs || this.backoff(spent.throttles++);
        spent.throttledMs += wait;
        if (spent.throttledMs <= millis(retry?.maxThrottleWait)) return wait;
        return { kind: 'fault', message: `The service throttles for longer than retry.maxThrottleWait: ${message}` };
      }
      if (++spent.attempts < (retry?.attempts ?? 1)) {
        return Math.min(retryAfterMs ?? this.backoff(spent.attempts - 1), millis(retry?.maxThrottleWait));
      }
    }

    if (kind === 'timeout') return { kind: 'timedOut', code, message };
    if (kind === 'refused' || retryAfterMs === 'never') return { kind: 'rejected', code, message };
    const tries = spent.attempts > 1 ? ` after ${spent.attempts} attempts` : '';
    return { kind: 'fault', message: `The service is unavailable${tries}: ${message}` };
  }

  /** Jittered, so that calls that failed together do not return together. */
  private backoff(waitsBefore: number): number {
    const { retry } = this.service.job;
    const ceiling = Math.min(millis(retry?.backoff) * 2 ** waitsBefore, millis(retry?.maxBackoff));
    return ceiling * (0.5 + Math.random() / 2);
  }
}
