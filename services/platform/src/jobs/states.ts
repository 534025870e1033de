import type { Run_State } from '#contracts/run';

export const UNFINISHED: Run_State[] = ['RUNNING', 'STOPPING', 'PAUSING', 'PAUSED'];

export const CALLER_GONE = 'Its caller went away.';

export function hasEnded({ state }: { state: Run_State }): boolean {
  return !UNFINISHED.includes(state);
}
