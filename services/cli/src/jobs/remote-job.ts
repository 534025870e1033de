import { readFile, realpath } from 'node:fs/promises';
import type { Job, Run, RunHandle } from '#sdk';
import { messageOf, UnavailableError } from '#platform/errors';
import { fileError } from '#platform/files/file-error';
import { outputFormat } from '#platform/files/output-format';
import { checkWritable, writeWholeFile } from '#platform/files/whole-file';
import { replaceCertificateFiles } from '#platform/jobs/certificates';
import { pathOf } from './anchor-paths';

export interface LocalFiles {
  output?: string;
  rejects?: string;
}

/** The job as a server can run it, with none of this machine's paths, and the input to upload for it. */
export async function forServer(job: Job): Promise<{ job: Job; input?: string }> {
  const input = job.input?.file && pathOf(job.input.file);
  await checkLocalFiles({ output: job.output?.file, rejects: job.rejects?.file }, input);
  let { grpc } = job;
  if (grpc?.proto) {
    const { compileProto } = await import('#platform/protos/compile');
    const descriptorSet = Buffer.from(compileProto(grpc.proto, grpc.importPaths));
    grpc = { ...grpc, proto: undefined, importPaths: [], descriptorSet };
  }
  const portable = { ...job, grpc, output: job.output && { ...job.output, file: '' }, rejects: undefined };
  const read = (path: string): Promise<string> =>
    readFile(path, 'utf8').catch((error: unknown) => Promise.reject(fileError('read', path, error)));
  return { job: await replaceCertificateFiles(portable, read), input };
}

export async function checkLocalFiles(files: LocalFiles, input?: string): Promise<void> {
  const [output, rejects] = [files.output, files.rejects].map((file) => file && pathOf(file));
  for (const file of [output, rejects]) if (file) outputFormat(file);
  if (output) await checkWritable(output, { input });
  if (rejects) await checkWritable(rejects, { input, output });
}

/** The files that a try has delivered, having downloaded them first if it ran on a server. */
export async function collectFiles(handle: RunHandle, run: Run, files: LocalFiles, remote: boolean): Promise<string[]> {
  if (run.dryRun || run.result !== run.state || !run.rejectsDataset) return [];
  const [output, rejects] = [files.output, files.rejects].map((file) => file && pathOf(file, run.id));
  const complete = run.state === 'COMPLETED';
  try {
    if (remote && rejects) await download(handle, 'rejects', rejects);
    if (remote && output && complete) await download(handle, 'output', output);
  } catch (error) {
    // Running it again would call every row again.
    throw new UnavailableError(
      `${messageOf(error)} The run is ${run.state}: fetch its rows with "rowcall output ${run.id}".`,
    );
  }
  return [complete && output, run.rows.rejected > 0 && rejects].filter(
    (file) => typeof file === 'string' && file !== '',
  ) as string[];
}

export async function download(
  handle: RunHandle,
  what: 'output' | 'rejects',
  path: string,
  partial = false,
): Promise<void> {
  await writeWholeFile(await realpath(path).catch(() => path), handle.download(what, path, { partial }));
}
