import type { Cell } from '#platform/rows/cell';
import { parseOwnJson } from '#platform/rows/own-json';
import type { Failure } from '#platform/rows/reject';
import { withFrozenHint } from './sandbox/frozen-hint';
import type { Marks, RowLayout } from './sandbox/guest';
import type { SourceLines } from './sandbox/source-lines';
import type { Primitive } from './sandbox/value-list';

const MAX_ERROR_LENGTH = 1000;

export const MARKS: Marks = { succeeded: -1, failed: -2, json: -3 };

export interface Routed {
  layout: RowLayout;
  /** One for each of the layout's keys. */
  cells: Cell[];
}

/** What became of one row. */
export type Outcome = Routed[] | Failure;

export function isFailure(outcome: Outcome): outcome is Failure {
  return !Array.isArray(outcome);
}

/** One outcome for each row that the events end. See `Marks` for how to read them. */
export function outcomesOf(events: Primitive[], layouts: RowLayout[], lines: SourceLines): Outcome[] {
  const outcomes: Outcome[] = [];
  let routed: Routed[] = [];
  for (let at = 0; at < events.length;) {
    const mark = events[at++] as number;
    if (mark === MARKS.succeeded) {
      outcomes.push(routed);
      routed = [];
    } else if (mark === MARKS.failed) {
      const [code, message, stack] = JSON.parse(events[at++] as string) as [string, string, string?];
      outcomes.push({ code, message: lines.place(withFrozenHint(oneLine(message)), stack) });
    } else if (mark === MARKS.json) routed.push(fromJson(events[at++] as string, events[at++] as string));
    else {
      const layout = layouts[mark]!;
      routed.push({ layout, cells: events.slice(at, (at += layout.keys.length)) });
    }
  }
  return outcomes;
}

export function oneLine(message: string): string {
  return message.slice(0, MAX_ERROR_LENGTH).replaceAll(/\s+/g, ' ').trim();
}

function fromJson(route: string, json: string): Routed {
  const row = parseOwnJson(json) as Record<string, Primitive | object>;
  const cells = Object.values(row).map((it) => (typeof it === 'object' && it ? { json: JSON.stringify(it) } : it));
  return { layout: { route, keys: Object.keys(row) }, cells };
}
