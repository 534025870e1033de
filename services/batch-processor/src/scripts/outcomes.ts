import type { Failure } from '#platform/rows/reject';
import type { Event } from './sandbox/guest';
import type { SourceLines } from './sandbox/source-lines';

const MAX_ERROR_LENGTH = 1000;

export type Routed = [route: string, row: Record<string, unknown>];

/** What became of one row. */
export type Outcome = Routed[] | Failure;

export function isFailure(outcome: Outcome): outcome is Failure {
  return !Array.isArray(outcome);
}

/** One outcome for each row that the events end. */
export function outcomesOf(events: Event[], lines: SourceLines): Outcome[] {
  const outcomes: Outcome[] = [];
  let routed: Routed[] = [];
  let route = '';
  for (const event of events) {
    if (event === 0) {
      outcomes.push(routed);
      routed = [];
    } else if (typeof event === 'string') route = event;
    else if (Array.isArray(event)) outcomes.push({ code: event[0], message: lines.place(oneLine(event[1]), event[2]) });
    else {
      routed.push([route, event]);
      route = '';
    }
  }
  return outcomes;
}

export function oneLine(message: string): string {
  return message.slice(0, MAX_ERROR_LENGTH).replaceAll(/\s+/g, ' ').trim();
}
