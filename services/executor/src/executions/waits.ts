import type { Run_State, Wait } from '#contracts/run';

/** By the position of each partition whose calls are held back. */
export type Waits = Record<number, { reason: string; until: number; asked?: boolean }>;

/** In place of a position, for the wait that a pause has interrupted. */
const INTERRUPTED = -1;

/** Without a reason, the partition no longer waits. */
export function setWait(execution: { waits: Waits | null }, position: number, wait?: Wait): void {
  const { [position]: _, ...waits }: Waits = execution.waits ?? {};
  if (wait?.reason) waits[position] = { ...wait, until: wait.until?.getTime() ?? 0 };
  execution.waits = Object.keys(waits).length > 0 ? waits : null;
}

/** The one that ends first. */
export function waitOf({ state, waits }: { state: Run_State; waits: Waits | null }): Wait | undefined {
  const { [INTERRUPTED]: _, ...current }: Waits = waits ?? {};
  const [soonest] = Object.values(current).sort((a, b) => a.until - b.until);
  return state === 'RUNNING' && soonest ? toWait(soonest) : undefined;
}

/** For a pause. Partitions forget their waits as they end, so this keeps the longest that the service has asked for. */
export function keepAskedWait(execution: { waits: Waits | null }): void {
  const asked = Object.values(execution.waits ?? {}).filter((wait) => wait.asked);
  const [longest] = asked.sort((a, b) => b.until - a.until);
  if (longest) setWait(execution, INTERRUPTED, toWait(longest));
}

/** What the next try begins with. */
export function waitsLeft({ waits }: { waits: Waits | null }): Waits | null {
  return waits?.[INTERRUPTED] ? { [INTERRUPTED]: waits[INTERRUPTED] } : null;
}

/** The wait that a pause has interrupted, unless it is over. */
export function interruptedWait({ waits }: { waits: Waits | null }): Wait | undefined {
  const wait = waits?.[INTERRUPTED];
  return wait && wait.until > Date.now() ? toWait(wait) : undefined;
}

function toWait({ reason, until, asked = false }: Waits[number]): Wait {
  return { reason, until: new Date(until), asked };
}
