import { basename, dirname, extname, isAbsolute, resolve, sep } from 'node:path';
import { Job } from '#sdk';
import { InvalidError } from '#platform/errors';
import { replaceCertificateFiles } from '#platform/jobs/certificates';
import { withSqliteFiles } from '#platform/jobs/databases';
import { withOutputFiles } from '#platform/jobs/outputs';
import { escapeTemplate } from '#platform/templates/template';
import { anchorPaths } from '#platform/job-file/anchor-paths';
import { forServer } from './remote-job';

/** The job in a file as `apply` stores it. With `remote`, its data paths stay as written, since they are the server's. */
export async function storedJob(file: string, remote: boolean): Promise<Job> {
  const { loadJobFile } = await import('#platform/job-file/load-job-file');
  const loaded = await loadJobFile(file);
  if ('nodes' in loaded) throw new InvalidError(`${file} is a workflow, and only a job can be stored.`);
  const folder = dirname(resolve(file));
  const job = await withCode({ ...loaded, name: loaded.name || basename(file, extname(file)) }, folder);
  return remote ? job : withDataIn(job, folder);
}

/** The job carries its code along, so that it goes on working when those files change or move. */
async function withCode(job: Job, folder: string): Promise<Job> {
  const code = Job.create({ script: job.script, grpc: job.grpc && { ...job.grpc, tls: undefined } });
  const { grpc, script } = (await forServer(await anchorPaths(code, folder))).job;
  return { ...job, script, grpc: grpc && { ...grpc, tls: job.grpc?.tls } };
}

/** Unlike a run's paths, these stay templates: some of their variables get a value only at each firing. */
function withDataIn(job: Job, folder: string): Promise<Job> {
  const anchor = (template: string): string => {
    const variable = /^\{(\w+)\}/.exec(template)?.[1] ?? '';
    const absolute =
      ['folderWatcherPath', 'filePath'].includes(variable) || isAbsolute(job.variables[variable]?.value ?? template);
    return absolute || !template ? template : escapeTemplate(folder) + sep + template;
  };
  const { input, rejects, triggers } = job;
  const anchored = {
    ...withOutputFiles(job, anchor),
    input: input && { ...input, file: input.file && anchor(input.file) },
    rejects: rejects && { file: anchor(rejects.file) },
    triggers: triggers.map(({ cron, folder: watched }) => ({
      cron,
      folder: watched && { ...watched, path: watched.path && resolve(folder, watched.path) },
    })),
  };
  return replaceCertificateFiles(withSqliteFiles(anchored, anchor), (path) => resolve(folder, path));
}
