import { realpath } from 'node:fs/promises';
import { existsSync } from 'node:fs';
import { relative } from 'node:path';
import { Status, type Job, type RowcallClient, type Run, type RunHandle } from '#sdk';
import { hasStatus, InvalidError, messageOf, UnavailableError } from '#platform/errors';
import { outputFormat } from '#connectors/formats/write-table';
import { readText } from '#platform/files/read-text';
import { locationOf } from '#connectors/locations/locations';
import { refuseEditedRejects, writeRejects } from '#connectors/locations/rejects-file';
import { replaceCertificateFiles } from '#job/jobs/certificates';
import { checkOutputFiles } from '#connectors/locations/check-outputs';
import { filesOf, outputsOf, withOnlyFiles } from '#job/jobs/outputs';
import { guardedCellWarnings } from '#rows/formulas';
import { batchFile, isPerBatch } from '#job/scripts/batch-files';
import { filesAt, pathOf } from '#job/job-file/anchor-paths';
import { WrittenFiles } from '#connectors/locations/written-files';
import { kindOf } from '#job/kinds/kinds';
import { inputFilesOf, isUrl, STANDARD_STREAM } from '#job/jobs/data-paths';
import { counted } from '../display/format';
import { warnings } from '../display/summary';
import { say } from '../display/terminal';
import { checkReplaceable, noteFiles, type LocalFiles } from './local-files';
import { uploadOf, type Upload } from './uploads';

/** A node's job, or under the name "" a job that is run by itself. */
export type NamedJob = { name: string; job: Job };

/** A job as the services can run it, and what to upload for it. */
export interface Handover {
  job: Job;
  upload?: Upload;
}

/** The services in this process share the command's files, but not its stdin or stdout. */
export async function handOver(job: Job, remote: boolean): Promise<Handover> {
  if (remote) return forServer(withoutStdout(job));
  const inputs = inputPaths(job);
  // An upload has a digest, by which a run whose rows were not all printed is known again.
  if (!inputs.includes(STANDARD_STREAM) && (!printsOutput(job) || inputs.every(isUrl)))
    return { job: withoutStdout(job) };
  await checkLocalFiles(withoutStdout(job), inputs);
  return { job: withoutStdout(job), upload: await uploadOf(inputs) };
}

/** With none of this machine's paths. What is in S3 the server reads and writes itself. */
export async function forServer(job: Job): Promise<Handover> {
  const inputs = inputPaths(job);
  await checkLocalFiles(
    onThisMachine(job),
    inputs.filter((path) => !isUrl(path)),
  );
  // Code that the server runs is never sent. A path that this machine lacks can only be meant from its --files folder.
  const onServer = (path: string): string => (existsSync(path) ? path : relative('.', path));
  const portable = withOnlyFiles(kindOf(await kindOf(job).withSchema(filesAt())).withPaths(onServer), isUrl);
  return {
    job: await replaceCertificateFiles(portable, readText),
    upload: inputs.every(isUrl) ? undefined : await uploadOf(inputs),
  };
}

export function printsOutput({ output }: Job): boolean {
  return output?.file === STANDARD_STREAM;
}

function withoutStdout(job: Job): Job {
  return printsOutput(job) ? { ...job, output: { ...job.output!, file: '' } } : job;
}

/** With only the files that the command writes when a server runs the job. */
export function onThisMachine(job: Job): Job {
  return withOnlyFiles(withoutStdout(job), (file) => !isUrl(file));
}

/** Why a server must not go on with this run: a file that it wrote here has been edited. */
export async function objectionToFiles(
  client: RowcallClient,
  earlier: Run,
  jobs: NamedJob[],
): Promise<string | undefined> {
  try {
    for await (const { run, job } of writers(client, earlier, jobs))
      await checkReplaceable(client, run, onThisMachine(job));
    return undefined;
  } catch (error) {
    if (!hasStatus(error, Status.FAILED_PRECONDITION)) throw error;
    return messageOf(error);
  }
}

/** For jobs that a server is about to run anew. It checks those in a bucket itself. @throws InvalidError */
export async function checkNewRun(jobs: NamedJob[]): Promise<undefined> {
  for (const { rejects } of jobs.map(({ job }) => onThisMachine(job))) {
    if (rejects?.file) await refuseEditedRejects(pathOf(rejects.file));
  }
}

/** The jobs that write files and have started, each with its own run. */
async function* writers(client: RowcallClient, run: Run, jobs: NamedJob[]): AsyncGenerator<{ run: Run; job: Job }> {
  for (const { name, job } of jobs.filter(({ job }) => filesOf(job).length > 0)) {
    const id = run.nodes.find((node) => node.name === name)?.run;
    if (id || !name) yield { run: id ? await client.handle(id).describe() : run, job };
  }
}

function inputPaths({ input }: Job): string[] {
  return inputFilesOf(input).map((file) => pathOf(file));
}

/** Whether this try has ended with files to deliver. A load that finds its rows in their tables has them all the same. */
export function hasDelivered(run: Run): boolean {
  return !run.dryRun && (run.result === run.state || Boolean(run.report.load?.repeatOf));
}

/** The files that a try has delivered, also if another node failed. Those that a server could not write are downloaded. */
export async function collectJobFiles(
  client: RowcallClient,
  ended: Run,
  jobs: NamedJob[],
  remote: boolean,
): Promise<string[]> {
  const written: string[] = [];
  for await (const { run, job } of writers(client, ended, jobs)) {
    if (remote) written.push(...(await collectFiles(client, run, onThisMachine(job), true)));
    written.push(...(await collectFiles(client, run, remote ? withOnlyFiles(job, isUrl) : withoutStdout(job), false)));
  }
  return written;
}

export function checkLocalFiles(files: LocalFiles, inputs?: string[]): Promise<void> {
  const locate = (file: string): string => {
    if (file === STANDARD_STREAM)
      throw new InvalidError(
        'Only the main output of "rowcall run" can go to stdout. "rowcall output" and "rowcall rejects" print the rest.',
      );
    outputFormat(pathOf(file));
    return pathOf(file);
  };
  return checkOutputFiles(files, locate, inputs);
}

/** The files that a try has delivered, having downloaded them first if it ran on a server. */
export async function collectFiles(
  client: RowcallClient,
  run: Run,
  files: LocalFiles,
  remote: boolean,
): Promise<string[]> {
  if (!hasDelivered(run)) return [];
  // A node that was deactivated has no datasets either, but it has delivered its files.
  if (!run.rejectsDataset && (remote || run.state !== 'COMPLETED')) return [];
  const handle = client.handle(run.id);
  const runId = run.node ? run.parent : run.id;
  const rejects = files.rejects?.file && pathOf(files.rejects.file, runId);
  const outputs = outputsOf(files)
    .filter(({ output }) => output.file && run.state === 'COMPLETED')
    .map(({ route, output }) => ({ route, path: pathOf(output.file, runId) }));
  try {
    // They were checked before this try began, which may be long ago.
    if (remote && run.tries > 1) await checkReplaceable(client, run, files);
    else if (remote && rejects) await refuseEditedRejects(rejects);
    if (remote && rejects) await writeRejects(rejects, run.rows.rejected, () => download(handle, 'rejects', rejects));
    for (const { route, path } of remote ? outputs : []) await download(handle, 'output', path, { route });
    if (remote) await noteFiles(client, run, files);
  } catch (error) {
    throw new UnavailableError(
      `${messageOf(error)} Run ${run.id} is ${run.state}. The same command again fetches its files.`,
    );
  }
  const written = await Promise.all(outputs.map(({ route, path }) => described(handle, run, path, route)));
  return [...written, ...(rejects && run.rows.rejected > 0 ? [rejects] : [])];
}

/** With `{batch}` in the path, each batch of a script gets a file. */
export async function download(
  handle: RunHandle,
  what: 'output' | 'rejects',
  path: string,
  { exact, ...options }: { route?: string; partial?: boolean; exact?: boolean } = {},
): Promise<void> {
  const write = async (file: string, bytes: AsyncIterable<Uint8Array>): Promise<void> =>
    locationOf(file).write(await realpath(file).catch(() => file), bytes);
  const perBatch = what === 'output' && isPerBatch(path) && (await handle.describe()).report.routes.length > 0;
  const guarded = new Map<string, number>();
  const formulasOf = (file: string) => ({ exact, onGuarded: (cells: number) => guarded.set(file, cells) });
  if (perBatch) {
    const written = new WrittenFiles();
    for await (const part of handle.parts(options)) {
      const file = batchFile(path, part.batch);
      await write(file, written.noting(file, part.download(path, formulasOf(file))));
    }
    say(...warnings(await written.removeStale(path)));
  } else {
    await write(path, handle.download(what, path, { ...options, ...formulasOf(path) }));
  }
  say(...warnings(guardedCellWarnings(guarded)));
}

/** The path, and how many files it stands for if it has `{batch}`. */
async function described(handle: RunHandle, run: Run, path: string, route: string): Promise<string> {
  if (!isPerBatch(path) || run.report.routes.length === 0 || !run.outputDataset) return path;
  let files = 0;
  for await (const _ of handle.parts({ route })) files++;
  return `${counted(files, 'file')} as ${path}`;
}
