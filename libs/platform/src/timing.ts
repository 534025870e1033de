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
  for (let giveUpAt = Infinity; ;) {
    try {
      return await work();
    } catch (error) {
      if (signal.aborted) giveUpAt = Math.min(giveUpAt, performance.now() + graceMs);
      if (!hasStatus(error, Status.UNAVAILABLE) || performance.now() >= giveUpAt) throw error;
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
