import type { Input, Job, RecordType } from '#contracts/job';
import type { Dataset, Sent } from '../api/types';

const FIRST_SCRIPT = `import type { Context, Row } from 'rowcall/script';

export function consume(row: Row, ctx: Context) {
  ctx.route(row);
}
`;

/** The form as it is typed. It keeps every kind of processor, so that switching between them loses nothing. */
export const EMPTY_DRAFT = {
  kind: 'grpc' as 'grpc' | 'http' | 'script',
  address: '',
  method: '',
  tls: false,
  mapping: {} as Record<string, string>,
  url: '',
  verb: 'GET',
  /** One `name: value` on each line. */
  headers: '',
  source: FIRST_SCRIPT,
  /** Those that the script uses, as the compilation test found them. "" is the main output. */
  routes: [''],
  recordTypes: [] as (RecordType & { name: string })[],
  recordTypeColumn: '',
  name: '',
  concurrency: '',
  partitions: '',
  rateLimit: '',
  maxFailures: '',
};

export type Draft = typeof EMPTY_DRAFT;

export interface DraftProps {
  draft: Draft;
  edit: (changes: Partial<Draft>) => void;
  /** Those of the input, once there is one. */
  columns: string[];
}

export interface Uploaded {
  dataset: Dataset;
  settings: Sent<Input>;
}

/** The job without its input. It is in protobuf's JSON mapping, so it serves both as a request and as a job file. */
export function jobOf(draft: Draft, inputName: string): Sent<Job> {
  const { kind, url, verb, name, concurrency, partitions, rateLimit, maxFailures } = draft;
  return {
    name: name || inputName.replace(/\..*/, ''),
    // Keeps its place in the job file.
    input: undefined,
    ...(kind === 'grpc' && {
      grpc: grpcOf(draft),
      mapping: Object.fromEntries(Object.entries(draft.mapping).filter(([, source]) => source)),
    }),
    ...(kind === 'http' && { http: { url, method: verb, headers: headersOf(draft) } }),
    ...(kind === 'script' && { script: scriptOf(draft), routes: routesOf(draft, () => ({})) }),
    ...(partitions && { partition: { fixedCount: Number(partitions) } }),
    ...(concurrency && { concurrency: Number(concurrency) }),
    ...(rateLimit && { rateLimit: Number(rateLimit) }),
    ...(maxFailures && { maxFailures: Number(maxFailures) }),
  };
}

/** The job as `rowcall run` needs it, with files for its input and its outputs. */
export function jobWithFiles(draft: Draft, inputName: string, settings?: Sent<Input>): Sent<Job> {
  const job = jobOf(draft, inputName);
  const outputFor = (route: string) => ({ file: literal(`${job.name}-${route}.csv`.replaceAll(/[/\\]/g, '-')) });
  const scripted = draft.kind === 'script';
  return {
    ...job,
    input: { file: literal(inputName), ...settings },
    ...(scripted && { routes: routesOf(draft, outputFor) }),
    ...((!scripted || draft.routes.includes('')) && { output: outputFor('output') }),
  };
}

/** A path is a template, in which a brace and the one that closes it are written twice. */
function literal(path: string): string {
  return path.replaceAll(/\{([^{}]*)(\}?)/g, '{{$1$2$2');
}

function routesOf({ routes }: Draft, outputFor: (route: string) => { file?: string }): Sent<Job>['routes'] {
  return Object.fromEntries(routes.filter(Boolean).map((route) => [route, outputFor(route)]));
}

export function grpcOf(draft: Draft): Sent<Job['grpc']> {
  return { address: draft.address, method: draft.method, metadata: headersOf(draft), tls: draft.tls ? {} : undefined };
}

export function scriptOf({ source, recordTypes, recordTypeColumn }: Draft): Sent<Job['script']> {
  const named = Object.fromEntries(recordTypes.map(({ name, ...type }) => [name, type]));
  return { source, ...(recordTypes.length > 0 && { recordTypes: named, recordTypeColumn }) };
}

function headersOf({ headers }: Draft): Record<string, string> {
  const lines = headers.split('\n').filter((line) => line.trim());
  return Object.fromEntries(
    lines.map((line) => line.split(/:(.*)/)).map(([name = '', value = '']) => [name.trim(), value.trim()]),
  );
}
