import { Timeline_Step, type Timeline } from '#contracts/progress';

const FIRST_STEP_MS = 250;
export const MAX_STEPS = 120;

/** What one partition did between two checkpoints. */
export interface Stretch extends Timeline_Step {
  from: number;
  to: number;
}

/** Returns the timeline with the stretch spread evenly over its steps. That of an earlier try is dropped. */
export function withStretch(earlier: Timeline | null | undefined, currentTry: number, stretch: Stretch): Timeline {
  const timeline = earlier?.try === currentTry ? earlier : undefined;
  const start = timeline?.startTime?.getTime() ?? stretch.from;
  // Another partition may have begun before the one that committed first.
  const from = Math.max(0, stretch.from - start);
  const to = Math.max(from + 1, stretch.to - start);

  let stepMillis = timeline?.stepMillis ?? FIRST_STEP_MS;
  let steps = [...(timeline?.steps ?? [])];
  for (; to > stepMillis * MAX_STEPS; stepMillis *= 2) steps = inPairs(steps);
  while (steps.length * stepMillis < to) steps.push(Timeline_Step.create());

  for (let index = Math.floor(from / stepMillis); index * stepMillis < to; index++) {
    const overlap = Math.min(to, (index + 1) * stepMillis) - Math.max(from, index * stepMillis);
    steps[index] = sum(steps[index]!, stretch, overlap / (to - from));
  }
  const end = Math.max(start + to, timeline?.endTime?.getTime() ?? 0);
  return { try: currentTry, startTime: new Date(start), endTime: new Date(end), stepMillis, steps };
}

/** A try that has stalled commits nothing, and would seem to keep its last rate. */
export function reachingTo(timeline: Timeline, now: number): Timeline {
  return withStretch(timeline, timeline.try, { ...Timeline_Step.create(), from: now - 1, to: now });
}

function inPairs(steps: Timeline_Step[]): Timeline_Step[] {
  return steps.flatMap((step, index) => (index % 2 ? [] : sum(step, steps[index + 1] ?? Timeline_Step.create())));
}

function sum(step: Timeline_Step, added: Timeline_Step, share = 1): Timeline_Step {
  return {
    rows: step.rows + added.rows * share,
    calls: step.calls + added.calls * share,
    callSeconds: step.callSeconds + added.callSeconds * share,
    slowestSeconds: Math.max(step.slowestSeconds, added.slowestSeconds),
  };
}
