import { Option, type Command } from 'commander';
import { basename, dirname, extname, resolve } from 'node:path';
import { Job, Output, Script } from '#sdk';
import { InvalidError } from '#platform/errors';
import { anchorPaths } from '#job/job-file/anchor-paths';
import { captureScript } from '#job/scripts/capture';
import { fromFolder, STANDARD_STREAM } from '#job/jobs/data-paths';
import { escapeTemplate } from '#job/templates/template';
import { KIND_NAMES } from '#job/kinds/kinds';
import { keyValue, positiveNumber, repeated, wholeNumber } from '../flags';
import { variablesWith } from '../jobs/variables';
import type { WorkflowFile } from '../workflows/workflow-file';
import type { WorkflowFlags } from '../workflows/workflow-flags';

export interface JobFlags {
  input?: string[];
  output?: string;
  rejects?: string;
  grpc?: string;
  proto?: string;
  http?: string;
  httpMethod?: string;
  handler?: string;
  script?: string;
  route?: Record<string, string>;
  concurrency?: number;
  partitions?: number;
  maxFailures?: number;
  maxCost?: number;
  var?: Record<string, string>;
}

const FOR_A_WORKFLOW = ['node', 'teach', 'deactivate', 'save'] as const;

/** The flags that a workflow has no use for. */
const jobOptions = (): Option[] => [
  new Option(
    '--input <file>',
    'the rows: a file, a quoted pattern, s3://bucket/key or - for stdin; may be repeated',
  ).argParser(repeated),
  new Option('--output <file>', 'where results go: .csv, .tsv, .json, .jsonl, .parquet, .xlsx or - for stdout'),
  new Option('--rejects <file>', 'where rejected rows go'),
  new Option('--grpc <host:port/package.Service/Method>', 'the gRPC method to call'),
  new Option('--proto <file>', 'its .proto file, if the server has no reflection'),
  processor('--http <url>', 'the URL to call, with {column} for values'),
  new Option('--http-method <method>', 'GET by default; POST sends the row as JSON'),
  processor('--handler <file>', 'the module whose function to call for each row'),
  processor('--script <file>', 'the TypeScript to run for each row, in a sandbox'),
  new Option('--route <name=file>', "where a script's named route goes; may be repeated").argParser(keyValue),
  new Option('--concurrency <n>', 'calls in flight in each partition').argParser(wholeNumber(1)),
  new Option('--partitions <n>', 'split the rows into this many partitions').argParser(wholeNumber(1)),
  new Option('--max-failures <n>', 'rows that may be rejected').argParser(wholeNumber(0)),
  new Option('--max-cost <amount>', "in place of the job's cost.max").argParser(positiveNumber),
];

/** A job has one processor, so each flag that names one conflicts with those before it. */
function processor(flags: string, description: string): Option {
  const option = new Option(flags, description);
  return option.conflicts(KIND_NAMES.slice(0, (KIND_NAMES as string[]).indexOf(option.name())));
}

export function addJobFlags(command: Command): Command {
  command.argument('[file]', 'a job or workflow file, YAML or JSON').optionsGroup('The job (each overrides the file):');
  command.allowExcessArguments().hook('preAction', checkArguments);
  for (const option of jobOptions()) command.addOption(option);
  return command.option('--var <name=value>', 'set a variable; may be repeated', keyValue).optionsGroup('Options:');
}

/** A shell turns a pattern without quotes into its files, of which `--input` takes only the first. */
function checkArguments(command: Command): void {
  const { args } = command;
  const ending = command
    .opts<JobFlags>()
    .input?.map((file) => extname(file))
    .at(-1);
  const isData = ending && ending !== '.json' && args.some((arg) => extname(arg) === ending);
  if (!isData && args.length < 2) return;
  throw new InvalidError(
    ending === undefined
      ? `Give one job or workflow file, not ${args.length}.`
      : `--input takes one file, but ${args.at(-1)} follows. Put a pattern in quotes, or repeat --input.`,
  );
}

/** The job or the workflow that a file and flags describe, with absolute paths. */
export async function workOf(file: string | undefined, flags: JobFlags & WorkflowFlags): Promise<Job | WorkflowFile> {
  if (file === undefined) {
    if (flags.input === undefined) throw new InvalidError('Give a job file, or --input.');
    return jobOf(Job.create(), '.', flags);
  }
  const { loadJobFile } = await import('#job/job-file/load-job-file');
  const content = await loadJobFile(file);
  content.name ||= basename(file, extname(file));
  if (!('nodes' in content)) return jobOf(content, dirname(file), flags);

  const forAJob = jobOptions().map((option) => option.attributeName() as keyof JobFlags);
  refuse(flags, forAJob, `${file} is a workflow. Set it in the job of a node`);
  const { WorkflowFile } = await import('../workflows/workflow-file.js');
  return WorkflowFile.open(resolve(file), content, flags);
}

function refuse<Flags>(flags: Flags, names: readonly (keyof Flags & string)[], reason: string): void {
  const given = names.find((name) => flags[name] !== undefined);
  if (given)
    throw new InvalidError(`--${given.replace(/[A-Z]/, '-$&').toLowerCase()} does not apply, since ${reason}.`);
}

async function jobOf(job: Job, folder: string, flags: JobFlags & WorkflowFlags): Promise<Job> {
  refuse(flags, FOR_A_WORKFLOW, 'this is a job, not a workflow');
  job.variables = variablesWith(job, flags.var ?? {}, [flags.http, flags.grpc]);
  // A flag that names a processor replaces the file's, and keeps its other settings if it is of the same kind.
  const chosen = KIND_NAMES.find((name) => name !== 'workflow' && flags[name]);
  for (const name of KIND_NAMES) if (chosen && name !== chosen) job[name] = undefined;
  if (flags.script) job.script = await scriptAt(flags.script, job.script);
  return withFlags(await anchorPaths(job, resolve(folder)), flags);
}

/** The script in this file with its imports, and otherwise with the given settings. */
export function scriptAt(file: string, settings?: Script): Promise<Script> {
  return captureScript({ ...Script.create(settings), file, source: undefined, files: {} }, (path) => resolve(path));
}

function withFlags(job: Job, flags: JobFlags): Job {
  const { input, output, rejects, proto, concurrency, partitions, maxFailures } = flags;
  const path = (file: string): string => escapeTemplate(fromFolder(process.cwd(), file));
  const [file, ...moreFiles] = [...new Set(input?.filter(Boolean).map(path))].sort();
  const result = Job.create({
    ...job,
    ...(file && { input: { ...job.input, file, moreFiles, text: undefined, dataset: undefined, query: undefined } }),
    ...(output && { output: { ...job.output, file: path(output) } }),
    ...(rejects && { rejects: { file: path(rejects) } }),
    ...(flags.grpc && { grpc: { ...job.grpc, ...splitTarget(flags.grpc) } }),
    ...(flags.http && { http: { ...job.http, url: flags.http } }),
    ...(flags.handler && { handler: { file: resolve(flags.handler) } }),
    ...(concurrency && { concurrency }),
    ...(partitions && { partition: { fixedCount: partitions } }),
    ...(maxFailures !== undefined && { maxFailures, maxFailurePercent: undefined }),
  });
  // As a file it would be replaced whole, which fails for a pipe and loses what `>>` was to keep.
  if (result.output?.file === '/dev/stdout') result.output.file = STANDARD_STREAM;
  for (const [name, file] of Object.entries(flags.route ?? {})) {
    result.routes[name] = Output.create({ ...job.routes[name], file: file && path(file) });
  }
  if (proto) {
    if (!result.grpc) throw new InvalidError('--proto needs --grpc.');
    Object.assign(result.grpc, { proto: resolve(proto), descriptorSet: undefined });
  }
  if (flags.maxCost) {
    if (!result.cost) throw new InvalidError('--max-cost needs cost.of in the job file, which says what to add up.');
    result.cost.max = flags.maxCost;
  }
  if (flags.httpMethod) {
    if (!result.http) throw new InvalidError('--http-method needs --http.');
    result.http.method = flags.httpMethod;
  }
  return result;
}

function splitTarget(target: string): { address: string; method: string } {
  const [, address, method] = /^(.+)\/([^/:]+\/[^/]+)$/.exec(target) ?? [];
  if (address && method) return { address, method };
  throw new InvalidError(`--grpc is "${target}". Write it as host:port/package.Service/Method.`);
}
