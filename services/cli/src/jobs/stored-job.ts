import { basename, dirname, extname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import type { Job, Trigger, Workflow } from '#sdk';
import { filesAt, withPaths } from '#job/job-file/anchor-paths';
import { isRelative, isUrl } from '#job/jobs/data-paths';
import { escapeTemplate } from '#job/templates/template';
import { kindOf } from '#job/kinds/kinds';

/** What a file holds, as `apply` stores it. With `remote`, its data paths stay as written, since they are the server's. */
export async function storedWork(file: string, remote: boolean): Promise<Job | Workflow> {
  const { loadJobFile } = await import('#job/job-file/load-job-file');
  const loaded = await loadJobFile(file);
  loaded.name ||= basename(file, extname(file));
  if ('nodes' in loaded) return storedWorkflow(resolve(file), loaded, remote);
  const folder = dirname(resolve(file));
  const job = await withCode(loaded, folder);
  return remote ? job : withDataIn(job, folder);
}

async function storedWorkflow(path: string, content: Workflow, remote: boolean): Promise<Workflow> {
  const { Package, THIS_MACHINE } = await import('#job/workflows/package');
  const loaded = await Package.load(path, THIS_MACHINE, content);
  const { workflow } = await loaded.withJobs(async ({ job, file, variables }) => {
    const portable = await withCode(job, dirname(file));
    // On a server, an inner package's data is as far from the outer one's as its file is here.
    const folder = remote ? relative(dirname(path), dirname(file)) : dirname(file);
    return folder ? { ...(await withDataIn({ ...portable, variables }, folder)), variables: job.variables } : portable;
  });
  return remote ? workflow : { ...workflow, triggers: watchingIn(dirname(path), workflow.triggers) };
}

/** The job carries its code along, so that it goes on working when those files change or move. */
async function withCode(job: Job, folder: string): Promise<Job> {
  const files = filesAt((path) => resolve(folder, path));
  return kindOf(await kindOf(job).withCode(files)).withSchema(files);
}

/** Unlike a run's paths, these stay templates: some of their variables get a value only at each firing. */
function withDataIn(job: Job, folder: string): Promise<Job> {
  const anchor = (template: string): string => {
    const variable = /^\{([\w.]+)\}/.exec(template)?.[1] ?? '';
    const absolute =
      ['folderWatcherPath', 'filePath'].includes(variable) || !isRelative(job.variables[variable]?.value ?? template);
    return absolute || !template ? template : escapeTemplate(folder) + sep + template;
  };
  const inFolder = (path: string): string => (isAbsolute(path) ? path : join(folder, path));
  return withPaths({ ...job, triggers: watchingIn(folder, job.triggers) }, inFolder, anchor);
}

function watchingIn(folder: string, triggers: Trigger[]): Trigger[] {
  return triggers.map(({ cron, folder: watched }) => ({
    cron,
    folder: watched && {
      ...watched,
      path: watched.path && (isUrl(watched.path) ? watched.path : resolve(folder, watched.path)),
    },
  }));
}
