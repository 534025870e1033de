import { parseDuration } from '#platform/durations';
import type { Row } from '#rows/block';
import { sourceOf } from '#rows/places';
import type { Context } from '../../../../../handler';
import { CallError, type Sending, type Key } from '../../targets/target';
import type { JobValues } from './job-values';
import { isThenable } from './replies';

/** Runs the user's code for these rows: a call of the handler, or one step of a generator that it has returned. */
export type Enter = (rows: readonly Row[], work: () => unknown) => unknown;

/** What lasts from one attempt at a row to the next. */
export interface Progress {
  attempts: number;
  /** The steps that are not to run again, by their name and how often it had been used before. */
  steps?: Map<string, Step>;
  /** Whether a step that has thrown this may run again, though the handler has not asked for a retry. */
  mayRepeat(error: unknown): boolean;
}

interface Step {
  result: Promise<unknown>;
  /** A step in doubt throws its error again in later attempts. */
  state: 'running' | 'done' | 'inDoubt';
}

/** What `ctx.retry` throws. */
export class RetryRequest extends Error {
  constructor(readonly afterMs: number | undefined) {
    super('The handler asked for a retry.');
  }
}

/** One call of the handler, within the job's timeout. */
export class Attempt {
  /** Those that get a timer at the end of this turn of the event loop, unless they have ended by then. */
  private static readonly untimed: Attempt[] = [];
  readonly number: number;
  /** Set once the handler has called `reject` or `retry`, or has run out of time. It holds even if it is caught. */
  private verdict?: Error;
  private stepErrors?: Set<unknown>;
  private stepsBegun?: Map<string, number>;
  private abort?: AbortController;
  private timer?: NodeJS.Timeout;
  /** Set while the handler is waited for. */
  private fail?: (error: unknown) => void;
  private msLeft = 0;
  private dueAt = 0;
  private permitsAwaited = 0;

  constructor(
    readonly values: JobValues,
    readonly sending: Sending,
    readonly key: Key,
    private readonly progress: Progress,
    private readonly timeoutMs: number,
    private readonly enter: Enter,
  ) {
    this.number = ++progress.attempts;
  }

  /** It is costly to make, and most handlers never ask for it. */
  get signal(): AbortSignal {
    return (this.abort ??= new AbortController()).signal;
  }

  /** Returns a promise only if the handler does, since one that has finished needs no timer. */
  run(handle: (ctx: Context) => unknown): unknown {
    this.dueAt = performance.now() + (this.msLeft = this.timeoutMs);
    let returned;
    try {
      returned = this.enter(this.sending.rows, () => handle(new AttemptContext(this)));
    } catch (error) {
      throw this.verdict ?? error;
    }
    if (isThenable(returned)) return this.waitFor(returned);
    if (this.verdict) throw this.verdict;
    return returned;
  }

  /** What a generator yields. It has the whole timeout for each value, since there may be any number. */
  async *runThrough(generator: AsyncGenerator | Generator): AsyncGenerator {
    try {
      for (;;) {
        const { done, value } = (await this.run(() => generator.next())) as IteratorResult<unknown>;
        if (done) return;
        yield value;
      }
    } finally {
      // Its own `finally` runs, but is not waited for: after a timeout it would queue behind the step that hangs.
      (async () => generator.return(undefined))().catch(() => {});
    }
  }

  end(verdict: Error): never {
    this.verdict ??= verdict;
    throw verdict;
  }

  retry(afterMs: number | undefined): never {
    if (!this.verdict) this.forgetSteps('inDoubt');
    this.end(new RetryRequest(afterMs));
  }

  cameOutOfStep(error: unknown): boolean {
    return this.stepErrors?.has(error) ?? false;
  }

  /** The time that a call waits for the rate limit does not count against its timeout. */
  async permit(): Promise<void> {
    if (this.permitsAwaited++ === 0) this.stopClock();
    await this.sending.partition.permit();
    if (--this.permitsAwaited === 0) {
      this.dueAt = performance.now() + this.msLeft;
      this.startClock();
    }
    this.abort?.signal.throwIfAborted();
  }

  async step<T>(name: string, work: () => T | PromiseLike<T>): Promise<T> {
    // An attempt that has timed out may still be running, and must not go on beside the next.
    this.abort?.signal.throwIfAborted();
    const [begun, steps] = [(this.stepsBegun ??= new Map()), (this.progress.steps ??= new Map())];
    const uses = (begun.get(name) ?? 0) + 1;
    begun.set(name, uses);
    const key = `${uses} ${name}`;
    const step: Step = steps.get(key) ?? { result: (async () => work())(), state: 'running' };
    steps.set(key, step);
    try {
      const result = (await step.result) as T;
      step.state = 'done';
      return result;
    } catch (error) {
      if (!this.progress.mayRepeat(error)) step.state = 'inDoubt';
      else if (steps.get(key) === step) steps.delete(key);
      (this.stepErrors ??= new Set()).add(error);
      throw error;
    }
  }

  private waitFor(returned: PromiseLike<unknown>): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const end = (settle: (outcome: unknown) => void) => (outcome: unknown) => {
        this.fail = undefined;
        clearTimeout(this.timer);
        if (this.verdict) reject(this.verdict);
        else settle(outcome);
      };
      this.fail = end(reject);
      if (Attempt.untimed.push(this) === 1) setImmediate(Attempt.startClocks);
      Promise.resolve(returned).then(end(resolve), this.fail);
    });
  }

  private forgetSteps(state: Step['state']): void {
    for (const [key, step] of this.progress.steps ?? []) if (step.state === state) this.progress.steps!.delete(key);
  }

  private static startClocks(this: void): void {
    for (const attempt of Attempt.untimed.splice(0)) attempt.startClock();
  }

  private startClock(): void {
    if (!this.fail || this.permitsAwaited > 0) return;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.timeOut(), Math.max(1, Math.ceil(this.dueAt - performance.now())));
  }

  private stopClock(): void {
    clearTimeout(this.timer);
    this.msLeft = this.dueAt - performance.now();
  }

  private timeOut(): void {
    const message = 'The handler did not finish in time. If it needs longer, raise timeout.';
    this.verdict ??= new CallError('timeout', 'DEADLINE_EXCEEDED', message);
    this.forgetSteps('running');
    this.fail!(this.verdict);
    (this.abort ??= new AbortController()).abort(new DOMException(message, 'TimeoutError'));
  }
}

/** Its functions are made when they are read, so they can be destructured and cost nothing otherwise. */
class AttemptContext implements Context {
  /** Unlike the other getters, it is kept by `{ ...ctx }`. */
  static readonly #KEY = {
    enumerable: true,
    get(this: AttemptContext) {
      return String(this.#attempt.key);
    },
  };

  declare readonly idempotencyKey: string;
  readonly line: number;
  readonly attempt: number;
  readonly #attempt: Attempt;

  constructor(attempt: Attempt) {
    Object.defineProperty(this, 'idempotencyKey', AttemptContext.#KEY);
    this.line = attempt.sending.rows[0]!.line;
    this.attempt = attempt.number;
    this.#attempt = attempt;
  }

  get file(): string {
    const { rows, partition } = this.#attempt.sending;
    return sourceOf(rows[0], partition.files).file;
  }

  get signal(): AbortSignal {
    return this.#attempt.signal;
  }

  get parameters(): Context['parameters'] {
    return this.#attempt.values.parameters;
  }

  get variables(): Context['variables'] {
    return this.#attempt.values.variables;
  }

  get secret(): Context['secret'] {
    return (name) => this.#attempt.values.secret(name);
  }

  get log(): Context['log'] {
    const { sending } = this.#attempt;
    return (...values) => this.#attempt.values.log(sending, sending.rows[0], values);
  }

  get reject(): Context['reject'] {
    return (message) => this.#attempt.end(new CallError('refused', 'REJECTED', `${message}`, 'never'));
  }

  get retry(): Context['retry'] {
    return ({ after } = {}) => this.#attempt.retry(after === undefined ? undefined : waitMs(after));
  }

  get permit(): Context['permit'] {
    return () => this.#attempt.permit();
  }

  get step(): Context['step'] {
    return (name, work) => this.#attempt.step(name, work);
  }
}

function waitMs(after: number | string): number {
  const ms = typeof after === 'string' ? parseDuration(after) : after;
  if (typeof ms === 'number' && ms >= 0 && ms < Infinity) return ms;
  throw new TypeError(`ctx.retry: after is ${JSON.stringify(after)}. Give milliseconds, or a time such as '5s'.`);
}
