import { InvalidError } from '#platform/errors';

export function atMostOne(choices: Record<string, unknown>): void {
  const given = Object.keys(choices).filter((key) => choices[key] !== undefined);
  if (given.length > 1) throw new InvalidError(`Give only one of ${given.join(' and ')}.`);
}

/** The count that a job gives for `key`, or `fallback` if it gives none. */
export function countOr(key: string, value: number, fallback: number, limit: number): number {
  if (value > limit) throw new InvalidError(`${key} is ${value}, and the limit is ${limit}.`);
  return value || fallback;
}
