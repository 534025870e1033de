import type { Execution, Plan } from '#contracts/executor';
import type { Stop_Cause } from '#contracts/run';
import { byUser, hasEnded, STOP_MESSAGES } from '#job/jobs/states';
import type { RunRecord } from './records';

export type Changes = Partial<RunRecord>;

/** What people and clocks ask of a run. */
export type Command =
  | { type: 'pause'; by: string; until: number | null }
  | { type: 'resume' }
  | { type: 'cancel'; by: string }
  | { type: 'stop'; cause: Stop_Cause };

/** Everything that can change the state of a try, once it has begun. */
export type RunEvent =
  | Command
  /** A job that was resumed goes on as its next try. */
  | { type: 'resumptionPlanned'; plan: Plan | undefined }
  | { type: 'resumptionRefused'; message: string }
  | { type: 'executionEnded'; execution: Execution }
  /** A workflow's nodes say what it has come to. They were judged while it was in the state `from`. */
  | { type: 'nodesSettled'; from: RunRecord['state']; outcome: Changes }
  /** A node was redriven by itself, after its workflow had ended. This is the one event that an ended run takes. */
  | { type: 'nodeRedriven'; outcome: Changes }
  /** The command that owned the run is gone, and nobody else may finish its work. */
  | { type: 'abandoned' };

/** The state machine of a run: what an event changes, or undefined if it has no effect. */
export function transition(run: RunRecord, event: RunEvent, now: number): Changes | undefined {
  if (event.type === 'nodeRedriven') return hasEnded(run) ? { result: null, ...event.outcome } : undefined;
  const changes = hasEnded(run) ? undefined : effectOf(event, run);
  return changes && hasEnded({ ...run, ...changes }) ? { ...changes, plan: null, endedAt: now } : changes;
}

export function isPaused({ state }: RunRecord): boolean {
  return state === 'PAUSING' || state === 'PAUSED';
}

/** The executor knows no pause, only a stop with that cause. */
export function endedInPause({ state, stopCause }: Execution): boolean {
  return state === 'STOPPED' && stopCause === 'PAUSE';
}

function effectOf(event: Exclude<RunEvent, { type: 'nodeRedriven' }>, run: RunRecord): Changes | undefined {
  switch (event.type) {
    case 'pause':
      if (run.state === 'RUNNING') return { state: 'PAUSING', pausedBy: event.by, pausedUntil: event.until };
      // Pausing again must not put the limit off, but may set the first one.
      return isPaused(run) && run.pausedUntil === null && event.until !== null
        ? { pausedUntil: event.until }
        : undefined;
    case 'resume':
      return isPaused(run) ? { state: 'RUNNING', pausedUntil: null } : undefined;
    case 'cancel':
      return stopping(run, 'CANCEL', `It was cancelled${byUser(event.by)}.`, event.by);
    case 'stop':
      return stopping(run, event.cause, STOP_MESSAGES[event.cause]);
    case 'resumptionPlanned':
      return run.state === 'RUNNING' ? { plan: event.plan, tries: run.tries + 1 } : undefined;
    case 'resumptionRefused':
      return { state: 'FAILED', message: event.message };
    case 'executionEnded':
      return endedInPause(event.execution) ? afterPause(run, event.execution) : endingAs(event.execution);
    case 'nodesSettled':
      return run.state === event.from ? event.outcome : undefined;
    case 'abandoned':
      return { state: 'STOPPED' };
  }
}

/** The first reason to stop is the one that stands. */
function stopping({ state }: RunRecord, stopCause: Stop_Cause, message: string, cancelledBy = ''): Changes | undefined {
  return state === 'STOPPING' ? undefined : { state: 'STOPPING', stopCause, message, cancelledBy };
}

/** The run may have been resumed or cancelled while its execution was coming to a halt. */
function afterPause({ state }: RunRecord, execution: Execution): Changes {
  return { execution, plan: null, state: state === 'PAUSING' ? 'PAUSED' : state === 'STOPPING' ? 'STOPPED' : state };
}

function endingAs(execution: Execution): Changes {
  const { state, stopCause, message, report } = execution;
  const result = state === 'COMPLETED' && report?.load?.repeatOf ? 'ALREADY_COMPLETE' : null;
  return { execution, state, result, stopCause, message };
}
