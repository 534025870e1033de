import type { Step } from '#contracts/workflow';
import { InvalidError } from '#platform/errors';

export function dependenciesOf({ from, after, trainer }: Step): string[] {
  return [...from.map(({ step }) => step), ...after, ...(trainer ? [trainer] : [])];
}

/** The steps, each after all that it depends on and otherwise as written. @throws InvalidError for a cycle. */
export function inDependencyOrder<T extends Step>(steps: T[]): T[] {
  const byName = new Map(steps.map((step) => [step.name, step]));
  const ordered = new Set<T>();

  function visit(step: T, waiting: string[]): void {
    if (ordered.has(step)) return;
    if (waiting.includes(step.name)) {
      const cycle = [...waiting.slice(waiting.indexOf(step.name)), step.name];
      throw new InvalidError(`The nodes form a cycle: ${cycle.join(' waits for ')}.`);
    }
    for (const name of dependenciesOf(step)) visit(byName.get(name)!, [...waiting, step.name]);
    ordered.add(step);
  }

  for (const step of steps) visit(step, []);
  return [...ordered];
}
