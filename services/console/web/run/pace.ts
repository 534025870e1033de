import { useRead } from '../api/queries';
import type { ResponseOf, Run } from '../api/types';
import { following } from './facts';

type Timeline = NonNullable<ResponseOf<'progress', 'getTimeline'>['timeline']>;

export interface Point {
  /** Seconds since the try began, at the end of the step. */
  at: number;
  rowsPerSecond: number;
  /** Milliseconds. Null where no call ended. */
  latency: number | null;
  slowest: number | null;
}

// Partitions commit once a second and not together, so the newest steps still lack some of their rows.
const UNSETTLED_MS = 2000;

export function useTimeline(run: Run) {
  return useRead('progress', 'getTimeline', { execution: run.execution }, following(run, 1000));
}

export function pointsOf({ state }: Run, timeline: Timeline | undefined): Point[] {
  if (!timeline) return [];
  const { startTime, endTime, stepMillis, steps } = timeline;
  const unsettled = state === 'RUNNING' ? UNSETTLED_MS : 0;
  const length = Date.parse(endTime!) - Date.parse(startTime!);
  return steps.flatMap(({ rows, calls, callSeconds, slowestSeconds }, index) => {
    const [from, to] = [index * stepMillis, Math.min(length, (index + 1) * stepMillis)];
    if (to > length - unsettled) return [];
    return {
      at: to / 1000,
      rowsPerSecond: (rows / (to - from)) * 1000,
      latency: calls > 0 ? (callSeconds / calls) * 1000 : null,
      slowest: calls > 0 ? slowestSeconds * 1000 : null,
    };
  });
}

/** Rows a second over these points, which differ in length only at the very end. */
export function meanRate(points: Point[], since = 0): number {
  const rows = points.reduce(
    (sum, { at, rowsPerSecond }, i) => sum + rowsPerSecond * (at - (points[i - 1]?.at ?? since)),
    0,
  );
  return points.length > 0 ? rows / (points.at(-1)!.at - since) : 0;
}
