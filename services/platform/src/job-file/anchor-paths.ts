import { resolve } from 'node:path';
import type { Job } from '#contracts/job';
import { replaceCertificateFiles } from '../jobs/certificates';
import { withOutputFiles } from '../jobs/outputs';
import { BATCH_PLACEHOLDER } from '../scripts/batch-files';
import { captureScript } from '../scripts/capture';
import { escapeTemplate, expandTemplate, variableValues } from '../templates/template';

// Stands in for the run's id, which is not known yet. No path can hold it.
const RUN_ID = '\0';

/** Makes a job's paths absolute, taking relative ones from the folder of its file, and captures its script. */
export async function anchorPaths(job: Job, folder: string): Promise<Job> {
  const variables = variableValues(job.variables);
  const outputVariables = new Map([...variables, ['runId', RUN_ID]]);
  if (job.script && !variables.has('batch')) outputVariables.set('batch', BATCH_PLACEHOLDER);
  // A variable may hold an absolute path, so a template is expanded before it is anchored.
  const anchor = (template: string, where: string, values = outputVariables): string =>
    template && escapeTemplate(resolve(folder, expandTemplate(template, values, where))).replaceAll(RUN_ID, '{runId}');

  const { input, rejects, grpc, script } = job;
  const anchored = {
    ...withOutputFiles(job, anchor),
    script: script && (await captureScript(script, (path) => resolve(folder, path))),
    input: input && { ...input, file: input.file && anchor(input.file, 'input.file', variables) },
    rejects: rejects && { file: anchor(rejects.file, 'rejects.file') },
    grpc: grpc && {
      ...grpc,
      proto: grpc.proto && resolve(folder, grpc.proto),
      importPaths: grpc.importPaths.map((path) => resolve(folder, path)),
    },
  };
  return replaceCertificateFiles(anchored, (path) => resolve(folder, path));
}

/** The file that an anchored path stands for. */
export function pathOf(template: string, runId = ''): string {
  return expandTemplate(template, new Map([['runId', runId]]), 'A path');
}
