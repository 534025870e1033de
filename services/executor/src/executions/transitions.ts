import type { Run_State, Stop_Cause } from '#contracts/run';
import { hasEnded, STOP_MESSAGES } from '#job/jobs/states';
import type { ExecutionRecord } from './records';

type Status = Pick<ExecutionRecord, 'state' | 'ending' | 'stopCause' | 'outage' | 'message'>;

/** How a try ends. */
export interface Verdict {
  state: Run_State;
  message: string;
  /** See `Run.outage`. */
  outage?: true;
}

/** Everything that can change the state of a try. */
export type ExecutionEvent =
  | { type: 'stop'; cause: Stop_Cause; message?: string }
  /** With `overPause` it also replaces a pause, whose resumption would call the rows that failed again. */
  | { type: 'fail'; message: string; outage?: boolean; overPause?: boolean }
  /** The only process that could work on the try is gone. */
  | { type: 'abandoned' }
  | { type: 'delivered'; verdict: Verdict }
  | { type: 'undeliverable'; message: string };

/**
 * The state machine of an execution. A try that is to end early is STOPPING until its calls are committed and its
 * rejects delivered, and the first reason to end is the one that stands.
 */
export function transition(status: Status, event: ExecutionEvent): Partial<Status> {
  const { state, ending, stopCause } = status;
  if (hasEnded(status)) return {};
  switch (event.type) {
    case 'stop': {
      const message = event.message || STOP_MESSAGES[event.cause];
      return state === 'RUNNING' ? { state: 'STOPPING', ending: 'STOPPED', stopCause: event.cause, message } : {};
    }
    case 'fail': {
      const { message, outage = false, overPause } = event;
      const applies = state === 'RUNNING' || (overPause && stopCause === 'PAUSE');
      return applies ? { state: 'STOPPING', ending: 'FAILED', stopCause: 'UNSPECIFIED', message, outage } : {};
    }
    case 'abandoned':
      return { state: ending ?? 'STOPPED' };
    case 'delivered':
      return event.verdict;
    case 'undeliverable':
      return { state: 'FAILED', message: ending ? `${status.message} ${event.message}` : event.message };
  }
}

/** Applies an event to an execution that is being edited. */
export function record(execution: ExecutionRecord, event: ExecutionEvent): void {
  Object.assign(execution, transition(execution, event));
}
