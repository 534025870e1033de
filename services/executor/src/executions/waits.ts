import type { Run_State, Wait } from '#contracts/run';

/** By the position of each partition whose calls are held back. */
export type Waits = Record<number, { reason: string; until: number }>;

/** Without a reason, the partition no longer waits. */
export function setWait(execution: { waits: Waits | null }, position: number, wait?: Wait): void {
  const { [position]: _, ...waits }: Waits = execution.waits ?? {};
  if (wait?.reason) waits[position] = { reason: wait.reason, until: wait.until?.getTime() ?? 0 };
  execution.waits = Object.keys(waits).length > 0 ? waits : null;
}

/** The one that ends first. */
export function waitOf({ state, waits }: { state: Run_State; waits: Waits | null }): Wait | undefined {
  const [soonest] = Object.values(waits ?? {}).sort((a, b) => a.until - b.until);
  return state === 'RUNNING' && soonest ? { reason: soonest.reason, until: new Date(soonest.until) } : undefined;
}
