import { isDeepStrictEqual } from 'node:util';
import type { Job } from '#contracts/job';
import { presentable } from '#platform/jobs/credentials';

/** Where calls go and what they carry. Credentials are not among them, since those may rotate. */
function whatIsCalled({ grpc, http, mapping, parameters, output, input }: Job): Record<string, unknown> {
  return {
    'grpc.address': grpc?.address,
    'grpc.method': grpc?.method,
    'http.url': http?.url,
    'http.method': http?.method,
    'http.query': http?.query,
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
  return Object.keys(was)
    .filter((key) => !isDeepStrictEqual(was[key], now[key]))
    .map((key) => describeChange(key, shownWas[key], shownNow[key]));
}

export function describeChange(key: string, was: unknown, now: unknown): string {
  const show = (value: unknown): string => (value === undefined || value === '' ? 'unset' : JSON.stringify(value));
  return `${key} was ${show(was)} and is now ${show(now)}`;
}
