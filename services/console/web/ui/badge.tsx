import { words } from './format';

const TONES: Record<string, string> = {
  RUNNING: 'busy',
  COMPLETED: 'good',
  TAKEN: 'good',
  FAILED: 'bad',
  HELD: 'warn',
  NEEDS_RELOAD: 'warn',
  PAUSING: 'warn',
  PAUSED: 'warn',
  STOPPING: 'warn',
  STOPPED: 'warn',
};

/** The class that colours a state. */
export function toneOf(state: string): string {
  return TONES[state] ?? 'idle';
}

export function Badge({ state }: { state: string }) {
  return <span className={`badge ${toneOf(state)}`}>{words(state)}</span>;
}
