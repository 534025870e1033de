import { isDeepStrictEqual } from 'node:util';
import type { Job } from '#contracts/job';
import { PreconditionError } from '#platform/errors';
import { kindOf } from '../kinds/kinds';
import { presentable } from './credentials';
import { databaseOf, tablesOf } from './databases';

/** Where calls go and what they carry. Credentials are not among them, since those may rotate. */
export function whatIsCalled(job: Job): Record<string, unknown> {
  const { batch, mapping, parameters, output, input } = job;
  return {
    ...kindOf(job).identity(),
    blanks: job.blanks === 'AS_EMPTY' || job.blanks === 'AS_NULL' ? job.blanks : undefined,
    'batch.field': batch?.field,
    'batch.size': batch?.size,
    'batch.results': batch?.results,
    'reply.rejectIf': job.reply?.rejectIf || undefined,
    'reply.retryIf': job.reply?.retryIf || undefined,
    'reply.each': job.reply?.each || undefined,
    'reply.next.firstOnly': job.reply?.next?.firstOnly || undefined,
    mapping,
    parameters,
    'output.fields': output?.fields,
    'input.types': input?.types,
    'input.decimalMark': input?.decimalMark,
    'input.dateFormat': input?.dateFormat,
    'input.timeZone': input?.timeZone,
  };
}

/** One line for each change that would make the rest of a run unlike its start. */
export function describeChanges(before: Job, after: Job): string[] {
  const [was, now] = [whatIsCalled(before), whatIsCalled(after)];
  const [shownWas, shownNow] = [whatIsCalled(presentable(before)), whatIsCalled(presentable(after))];
  return Object.keys({ ...was, ...now })
    .filter((key) => !isDeepStrictEqual(was[key], now[key]))
    .map((key) => describeChange(key, shownWas[key], shownNow[key]));
}

function whatIsLoaded(job: Job): Record<string, unknown> {
  const tables = tablesOf(job).map(({ where, output }) => [`${where}.table`, output.table]);
  return { 'the database': databaseOf(presentable(job)), ...Object.fromEntries(tables), ebatch: job.ebatch };
}

/** One line for each change to where rows are loaded. */
export function describeLoadChanges(before: Job, after: Job): string[] {
  const [was, now] = [whatIsLoaded(before), whatIsLoaded(after)];
  return Object.keys({ ...was, ...now })
    .filter((key) => JSON.stringify(was[key]) !== JSON.stringify(now[key]))
    .map((key) => describeChange(key, was[key], now[key]));
}

export function describeChange(key: string, was: unknown, now: unknown): string {
  const show = (value: unknown): string => (value === undefined || value === '' ? 'unset' : JSON.stringify(value));
  return `${key} was ${show(was)} and is now ${show(now)}`;
}

export function refuseChanges(changes: string[]): void {
  if (changes.length === 0) return;
  throw new PreconditionError(
    `The job has changed since its calls began: ${changes.join('; ')}. Go on anyway with --continue, or start over with --fresh.`,
  );
}
