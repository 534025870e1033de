import { Status } from 'nice-grpc-common';
import { setTimeout } from 'node:timers/promises';
import { hasStatus } from './errors';

const RETRY_MS = 250;

/** Waits, but no longer than until the signal aborts. Returns whether the whole time passed. */
export function pause(ms: number, signal?: AbortSignal): Promise<boolean> {
  return setTimeout(ms, true, { signal }).catch(() => false);
}

/** Repeats the work for as long as it fails with UNAVAILABLE, or until `graceMs` after the signal has aborted. */
export async function outlast<T>(
  work: () => Promise<T>,
  signal: AbortSignal,
  { graceMs = 0, onOutage }: { graceMs?: number; onOutage?: (error: unknown) => void } = {},
): Promise<T> {
  for (let graceLeft = graceMs; ; graceLeft -= signal.aborted ? RETRY_MS : 0) {
    try {
      return await work();
    } catch (error) {
      if (!hasStatus(error, Status.UNAVAILABLE) || (signal.aborted && graceLeft <= 0)) throw error;
      onOutage?.(error);
      await pause(RETRY_MS);
    }
  }
}

/** The promise's value, or the fallback if it fails or takes longer than this. */
export async function within<T>(ms: number, promise: Promise<T>, fallback: T): Promise<T> {
  return Promise.race([promise.catch(() => fallback), setTimeout(ms, fallback, { ref: false })]);
}

/** Does the work now, and again `ms` after each time it ends. Returns the function that stops it. */
export function every(ms: number, work: () => Promise<void>, onError: (error: unknown) => void): () => Promise<void> {
  const stop = new AbortController();
  const loop = (async () => {
    do await work().catch(onError);
    while (await pause(ms, stop.signal));
  })();
  return () => {
    stop.abort();
    return loop;
  };
}

/** The same items, each being made while the one before is in use. */
export async function* oneAhead<T>(items: AsyncIterable<T> | never[]): AsyncGenerator<T> {
  const iterator = (async function* () {
    yield* items;
  })();
  try {
    for (let next = await iterator.next(); !next.done;) {
      const coming = iterator.next();
      // Its failure is met below, and is not unhandled meanwhile.
      coming.catch(() => {});
      yield next.value;
      next = await coming;
    }
  } finally {
    await iterator.return();
  }
}

/** Lets loops sleep until something they look at may have changed. */
export class Bell {
  private sleepers: (() => void)[] = [];

  ring(): void {
    for (const wake of this.sleepers.splice(0)) wake();
  }

  /** Resolves at the next ring. */
  next(): Promise<void> {
    return new Promise((resolve) => this.sleepers.push(resolve));
  }

  async until(condition: () => boolean): Promise<void> {
    while (!condition()) await this.next();
  }

  async untilAtMost(ms: number, condition: () => boolean): Promise<void> {
    let overdue = false;
    using _ = globalThis.setTimeout(() => {
      overdue = true;
      this.ring();
    }, ms);
    await this.until(() => overdue || condition());
  }
}

/** A queue that is read as an async iterable. It has no bound, so its writers must have one. */
export class Mailbox<T> implements AsyncIterable<T> {
  private readonly bell = new Bell();
  private readonly items: T[] = [];
  private ending?: { error?: unknown };

  push(item: T): void {
    if (this.ending) return;
    this.items.push(item);
    this.bell.ring();
  }

  /** The reader gets what was pushed before, and then the error if there is one. */
  end(error?: unknown): void {
    this.ending ??= { error };
    this.bell.ring();
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<T> {
    while (this.items.length > 0 || !this.ending) {
      if (this.items.length === 0) await this.bell.next();
      yield* this.items.splice(0);
    }
    if (this.ending.error) throw this.ending.error;
  }
}

/** Calls the listener when the signal aborts, or now if it has. Dispose of the result to stop listening. */
export function onAbort(signal: AbortSignal, listener: () => void): Disposable {
  if (signal.aborted) listener();
  else signal.addEventListener('abort', listener, { once: true });
  return { [Symbol.dispose]: () => signal.removeEventListener('abort', listener) };
}
