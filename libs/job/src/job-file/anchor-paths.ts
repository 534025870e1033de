import { isAbsolute, join } from 'node:path';
import type { Job } from '#contracts/job';
import { readText } from '#platform/files/read-text';
import { replaceCertificateFiles } from '../jobs/certificates';
import { withSqliteFiles } from '../jobs/databases';
import { fromFolder, withInputFiles } from '../jobs/data-paths';
import { withOutputFiles } from '../jobs/outputs';
import type { Files } from '../kinds/kind';
import { hasRoutes, kindOf } from '../kinds/kinds';
import { BATCH_PLACEHOLDER } from '../scripts/batch-files';
import { escapeTemplate, expandTemplate, variableValues } from '../templates/template';

// Stands in for the run's id, which is not known yet. No path can hold it.
const RUN_ID = '\0';

/** Starts a job's relative paths with the folder of its file, and captures its code, whose files `locate` finds. */
export async function anchorPaths(job: Job, folder: string, locate = (path: string) => path): Promise<Job> {
  const inFolder = (path: string): string => join(isAbsolute(path) ? '' : folder, path);
  const variables = variableValues(job.variables);
  const outputVariables = new Map([...variables, ['runId', RUN_ID]]);
  if (hasRoutes(job) && !variables.has('batch')) outputVariables.set('batch', BATCH_PLACEHOLDER);
  // A variable may hold an absolute path, so a template is expanded before it is anchored.
  const anchor = (template: string, where: string, values = outputVariables): string =>
    template &&
    escapeTemplate(fromFolder(folder, expandTemplate(template, values, where))).replaceAll(RUN_ID, '{runId}');

  const withCode = await kindOf(job).withCode(filesAt((path) => locate(inFolder(path))));
  return withPaths(withCode, inFolder, anchor, (template, where) => anchor(template, where, variables));
}

type Replace = (template: string, where: string) => string;

/** Replaces all of a job's paths: the plain ones, the templates of the files it writes, and those of its inputs and databases. */
export function withPaths(job: Job, plain: (path: string) => string, written: Replace, read = written): Promise<Job> {
  const replaced = {
    ...withOutputFiles(kindOf(job).withPaths(plain), written),
    input: job.input && withInputFiles(job.input, read),
    rejects: job.rejects && { file: written(job.rejects.file, 'rejects.file') },
  };
  return replaceCertificateFiles(withSqliteFiles(replaced, read), plain);
}

/** The files of this machine, as `locate` finds them. */
export function filesAt(locate = (path: string) => path): Files {
  return { locate, readText: (path) => readText(locate(path)) };
}

/** The file that an anchored path stands for. */
export function pathOf(template: string, runId = ''): string {
  return expandTemplate(template, new Map([['runId', runId]]), 'A path');
}
