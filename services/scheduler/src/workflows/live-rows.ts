import type { Graph, Step } from '#contracts/workflow';
import { hasSideEffects } from '#job/kinds/kinds';

/** Whether a step's rows come from a service or a query. Such rows count as new even if they equal the last run's. */
export function hasLiveRows({ steps }: Graph, step: Step): boolean {
  const live = new Set<string>();
  for (const { name, job, from } of steps) {
    const isSource = hasSideEffects(job!) || job!.input?.query !== undefined;
    if (isSource || from.some((source) => live.has(source.step))) live.add(name);
  }
  return live.has(step.name);
}
