import { DeliveredFileServiceDefinition, type CheckFilesRequest_File } from '#contracts/delivered_file';
import { Status, type Job, type RowcallClient, type Run } from '#sdk';
import { ignoreStatus } from '#platform/errors';
import { contentOf } from '#connectors/locations/file-content';
import { pathOf } from '#job/job-file/anchor-paths';
import { outputsOf } from '#job/jobs/outputs';
import { batchFile, isPerBatch } from '#job/scripts/batch-files';

/** The parts of a job that name the files it writes. */
export type LocalFiles = Pick<Job, 'output' | 'routes' | 'rejects'>;

/**
 * For files that the command writes itself, as with a server. The run knows what they may hold.
 * @throws BatchProcessorError FAILED_PRECONDITION if one is no longer what the run wrote.
 */
export async function checkReplaceable(client: RowcallClient, run: Run, local: LocalFiles): Promise<void> {
  const files = await found(client, run, local);
  if (files.length > 0)
    await client.service(DeliveredFileServiceDefinition).checkFiles({ execution: run.execution, files });
}

/** Lets the run's later tries replace the files that have just been written. */
export async function noteFiles(client: RowcallClient, run: Run, local: LocalFiles): Promise<void> {
  // Only a run with rows left to call has a later try, and only one that has completed has written its outputs.
  if (run.state === 'COMPLETED' && run.rows.rejected === 0) return;
  const written = run.state === 'COMPLETED' ? local : { rejects: local.rejects, routes: {}, output: undefined };
  await noteReplaceable(client, run, await digestsOf(client, run, written));
}

/** Writes files that may have been edited by hand, unless they have. Only an operator can have that checked. */
export async function replaceUnedited(
  client: RowcallClient,
  run: Run,
  local: LocalFiles,
  write: () => Promise<void>,
): Promise<void> {
  const unlessViewer = ignoreStatus(Status.PERMISSION_DENIED);
  await checkReplaceable(client, run, local).catch(unlessViewer);
  await write();
  await noteReplaceable(client, run, await digestsOf(client, run, local)).catch(unlessViewer);
}

/** Lets the run's later tries replace files with this content. */
export async function noteReplaceable(client: RowcallClient, { execution }: Run, digests: string[]): Promise<void> {
  if (execution && digests.length > 0)
    await client.service(DeliveredFileServiceDefinition).noteFiles({ execution, digests });
}

async function digestsOf(client: RowcallClient, run: Run, local: LocalFiles): Promise<string[]> {
  return (await found(client, run, local)).map(({ digest }) => digest);
}

async function found(client: RowcallClient, run: Run, local: LocalFiles): Promise<CheckFilesRequest_File[]> {
  const files: CheckFilesRequest_File[] = [];
  for await (const { path, dataset } of destinationsOf(client, run, local)) {
    const content = await contentOf(path);
    if (content) files.push({ path, dataset, ...content });
  }
  return files;
}

async function* destinationsOf(client: RowcallClient, run: Run, local: LocalFiles) {
  if (!run.execution) return;
  const runId = run.node ? run.parent : run.id;
  if (local.rejects?.file) yield { path: pathOf(local.rejects.file, runId), dataset: run.rejectsDataset };
  for (const { route, output } of outputsOf(local)) {
    const routed = run.report.routes.find(({ name }) => name === route)?.dataset;
    const dataset = route ? routed : run.outputDataset;
    if (!output.file || !dataset) continue;
    const path = pathOf(output.file, runId);
    if (!routed || !isPerBatch(path)) yield { path, dataset };
    else {
      for await (const part of client.datasets.listParts({ dataset })) {
        yield { path: batchFile(path, part.batch), dataset: part.dataset };
      }
    }
  }
}
