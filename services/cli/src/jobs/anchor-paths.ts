import { resolve } from 'node:path';
import type { Job } from '#sdk';
import { replaceCertificateFiles } from '#platform/jobs/certificates';
import { escapeTemplate, expandTemplate, variableValues } from '#platform/templates/template';

// Stands in for the run's id, which is not known yet. No path can hold it.
const RUN_ID = '\0';

/** Makes a job's paths absolute, taking relative ones from the folder of its file. */
export async function anchorPaths(job: Job, folder: string): Promise<Job> {
  const variables = variableValues(job.variables);
  const outputVariables = new Map([...variables, ['runId', RUN_ID]]);
  // A variable may hold an absolute path, so a template is expanded before it is anchored.
  const anchor = (template: string, where: string, values = outputVariables): string =>
    template && escapeTemplate(resolve(folder, expandTemplate(template, values, where))).replaceAll(RUN_ID, '{runId}');

  const { input, output, rejects, grpc } = job;
  const anchored = {
    ...job,
    input: input && { ...input, file: input.file && anchor(input.file, 'input.file', variables) },
    output: output && { ...output, file: anchor(output.file, 'output.file') },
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
