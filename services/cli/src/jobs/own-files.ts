import { Job, type RowcallClient, type Run } from '#sdk';
import { filesOf } from '#job/jobs/outputs';
import { Memo } from '../connecting/memo';
import type { LocalFiles } from './local-files';
import { onThisMachine, type NamedJob } from './remote-job';

/** By node, or under "" for a job. */
type FilesByNode = Record<string, LocalFiles>;

/** A server knows none of this machine's paths, so they are noted here for the run's redrives. */
export function rememberFiles({ id, dryRun }: Run, jobs: NamedJob[]): void {
  const writers = jobs.filter(({ job }) => filesOf(onThisMachine(job)).length > 0);
  if (dryRun || writers.length === 0) return;
  const files = writers.map(({ name, job }) => [name, onlyPaths(onThisMachine(job))]);
  new Memo('files', id).write(JSON.stringify(Object.fromEntries(files)));
}

/** The files that `rowcall run --server` has named here, for a run and for the nodes that its rows go on to. */
export async function rememberedFiles(client: RowcallClient, run: Run): Promise<{ run: Run; files: LocalFiles }[]> {
  const noted = JSON.parse(new Memo('files', run.node ? run.parent : run.id).read() ?? '{}') as FilesByNode;
  const found = [{ run, files: noted[run.node] }];
  const reached = new Set([run.node]);
  for (const node of run.node ? (await client.handle(run.parent).describe()).nodes : []) {
    if (!node.from.some((name) => reached.has(name))) continue;
    reached.add(node.name);
    if (node.run) found.push({ run: await client.handle(node.run).describe(), files: noted[node.name] });
  }
  return found.flatMap(({ run, files }) => (files ? { run, files: Job.create(files) } : []));
}

/** An output may also have a database's URL, which is not to be left on disk. */
function onlyPaths({ output, routes, rejects }: Job): object {
  const paths = Object.entries(routes).map(([name, { file }]) => [name, { file }]);
  return { output: { file: output?.file }, routes: Object.fromEntries(paths), rejects };
}
