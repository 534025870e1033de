import { setTimeout } from 'node:timers/promises';

/** Waits for something to become true, and fails by name if it never does. Returns the first truthy value. */
export async function until(what, look, timeoutMs = 60_000) {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const found = await look();
    if (found) return found;
    if (Date.now() > deadline) throw new Error(`Gave up waiting until ${what}.`);
    await setTimeout(10);
  }
}
