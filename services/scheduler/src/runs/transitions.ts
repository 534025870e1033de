import type { RunRecord } from './records';

/** What to change in a run that has not ended, decided under its lock. Undefined leaves it as it is. */
export type Transition = (run: RunRecord) => Partial<RunRecord> | undefined;

/** The executor knows no pause. To it, a paused run is one that stopped for this reason, and resuming is another try. */
export const PAUSE_REASON = 'It was paused.';

export function isPaused({ state }: RunRecord): boolean {
  return state === 'PAUSING' || state === 'PAUSED';
}

export function cancelling(message: string, cancelledBy = ''): Transition {
  return ({ state }) => (state === 'STOPPING' ? undefined : { state: 'STOPPING', message, cancelledBy });
}

export function pausing(pausedBy: string, pausedUntil: number | null): Transition {
  return ({ state }) => (state === 'RUNNING' ? { state: 'PAUSING', pausedBy, pausedUntil } : undefined);
}

export const resuming: Transition = (run) => (isPaused(run) ? { state: 'RUNNING', pausedUntil: null } : undefined);
