import type { RunRecord } from './records';

/**
 * What to change in a run that has not ended, decided under its lock. Undefined leaves it as it is.
 * `top` is the run that the change started from, as changed.
 */
export type Transition = (run: RunRecord, top: RunRecord) => Partial<RunRecord> | undefined;

/** The executor knows no pause. To it, a paused run is one that stopped for this reason, and resuming is another try. */
export const PAUSE_REASON = 'It was paused.';

export function isPaused({ state }: RunRecord): boolean {
  return state === 'PAUSING' || state === 'PAUSED';
}

export function cancelling(message: string, cancelledBy = ''): Transition {
  return ({ state }) => (state === 'STOPPING' ? undefined : { state: 'STOPPING', message, cancelledBy });
}

export function pausing(pausedBy: string, pausedUntil: number | null): Transition {
  return (run, top) => {
    if (top.state === 'STOPPING') return undefined;
    if (run.state === 'RUNNING') return { state: 'PAUSING', pausedBy, pausedUntil };
    // A repeat must not put the limit off, but may bring the first one.
    return isPaused(run) && run.pausedUntil === null && pausedUntil !== null ? { pausedUntil } : undefined;
  };
}

export const resuming: Transition = (run) => (isPaused(run) ? { state: 'RUNNING', pausedUntil: null } : undefined);
