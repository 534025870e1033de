import type { Run_State, Stop_Cause } from '#contracts/run';

export const UNFINISHED: Run_State[] = ['RUNNING', 'STOPPING', 'PAUSING', 'PAUSED'];

export const STOP_MESSAGES: Record<Stop_Cause, string> = {
  UNSPECIFIED: '',
  CANCEL: 'It was cancelled.',
  LOST_CALLER: 'Its caller went away.',
  OVERDUE_PAUSE: 'It was not resumed in time.',
  PAUSE: 'It was paused.',
};

export function hasEnded({ state }: { state: Run_State }): boolean {
  return !UNFINISHED.includes(state);
}

/** Such as " by ops". Empty for `service`, which stands for any caller without credentials and so names nobody. */
export function byUser(name: string): string {
  return name === 'service' ? '' : ` by ${name}`;
}
