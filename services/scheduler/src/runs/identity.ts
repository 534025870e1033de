import { hash } from 'node:crypto';
import type { Job } from '#contracts/job';
import { variableValues } from '#job/templates/template';

/** What the runs of one job over one input have in common. */
export function lineageOf({ name, variables }: Job, inputName: string): string {
  return digest(name, inputName, sorted(variableValues(variables)));
}

export function identityOf(lineage: string, { parameters }: Job, runIdentifier: string): string {
  return digest(lineage, runIdentifier, sorted(Object.entries(parameters)));
}

/** For a run with no identifier: "the one after that one". Two commands started together then make one run. */
export function successorIdentity(lineage: string, predecessor = ''): string {
  return digest(lineage, predecessor);
}

function sorted(entries: Iterable<[string, string]>): [string, string][] {
  return [...entries].sort(([a], [b]) => (a < b ? -1 : 1));
}

export function digest(...parts: unknown[]): string {
  return hash('sha256', JSON.stringify(parts));
}
