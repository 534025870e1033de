import type { JobText, Path } from './job-text';

/** The address that each credential was entered for, by its place and value. "" if there was no address yet. */
export type Recipients = Record<string, string>;

interface Credential {
  id: string;
  path: Path;
}

const HARMLESS_HEADERS = /^(accept(-\w+)?|content-type|user-agent|trace(parent|state))$/i;

/** Where calls go: a gRPC address, or a URL up to its path. */
export function addressOf(job: JobText): string {
  return job.string(['grpc', 'address']) || (/^\w+:\/\/[^/?#]+/.exec(job.string(['http', 'url']))?.[0] ?? '');
}

/** Gives each new credential the job's present address. Those of the other kind of call are kept for its return. */
export function followCredentials(known: Recipients, job: JobText): Recipients {
  const kind = kindOfCall(job);
  if (!kind) return known;
  // `auth` stays where it is when the job file is changed from one kind of call to the other.
  const underOtherKind = (id: string) => known[id.replace(kind, kind === 'grpc' ? 'http' : 'grpc')];
  return Object.fromEntries([
    ...Object.entries(known).filter(([id]) => !id.startsWith(kind)),
    ...credentialsOf(job).map(({ id }) => [id, known[id] ?? underOtherKind(id) ?? addressOf(job)]),
  ]);
}

/** The credentials that were entered for another address than the job has now. */
export function strayCredentials(known: Recipients, job: JobText): { path: Path; address: string }[] {
  const address = addressOf(job);
  return credentialsOf(job).flatMap(({ id, path }) =>
    address && known[id] && known[id] !== address ? { path, address: known[id] } : [],
  );
}

/** Says that all the job's credentials are for its present address. */
export function entrust(known: Recipients, job: JobText): Recipients {
  return { ...known, ...Object.fromEntries(credentialsOf(job).map(({ id }) => [id, addressOf(job)])) };
}

function kindOfCall(job: JobText): string | undefined {
  return ['grpc', 'http'].find((kind) => job.has([kind]));
}

/** A key can go by any name, so every header counts but the few whose meaning a standard fixes. */
function credentialsOf(job: JobText): Credential[] {
  const under = (...path: string[]) => job.keys(path).map((key) => [...path, key]);
  const headers = [...under('grpc', 'metadata'), ...under('http', 'headers')];
  const values = [...under('http', 'query'), ...under('parameters')];
  return [
    ...headers.filter((path) => !HARMLESS_HEADERS.test(path.at(-1)!)),
    ...values.filter((path) => /key|token|secret|password/i.test(`${path.at(-1)} ${job.string(path)}`)),
    ...under('auth'),
  ].map((path) => ({ path, id: `${kindOfCall(job)} ${JSON.stringify([path, job.get(path)])}` }));
}
