import type { Stop_Cause } from '#contracts/run';
import { STOP_MESSAGES } from '#job/jobs/states';
import type { RunRecord } from './records';

/**
 * What to change in a run that has not ended, decided under its lock. Undefined leaves it as it is.
 * `top` is the run that the change started from, as changed.
 */
export type Transition = (run: RunRecord, top: RunRecord) => Partial<RunRecord> | undefined;

export function isPaused({ state }: RunRecord): boolean {
  return state === 'PAUSING' || state === 'PAUSED';
}

export function stopping(stopCause: Stop_Cause, details: Partial<RunRecord> = {}): Transition {
  const changes = {
    state: 'STOPPING',
    stopCause,
    message: STOP_MESSAGES[stopCause],
    cancelledBy: '',
    ...details,
  } as const;
  return ({ state }) => (state === 'STOPPING' ? undefined : changes);
}

export function cancelling(cancelledBy: string): Transition {
  return stopping('CANCEL', { message: `It was cancelled by ${cancelledBy}.`, cancelledBy });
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
