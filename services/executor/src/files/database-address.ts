import type { DatabaseAddress } from '#connectors/databases/connect';
import type { Job } from '#contracts/job';
import { databaseOf } from '#job/jobs/databases';
import { variableValues } from '#job/templates/template';
import type { ServerFiles } from './server-files';

/** The database that a job queries, or the one that it loads. */
export function addressOf(job: Job, side: 'input' | 'output', files: ServerFiles): DatabaseAddress {
  return {
    database: side === 'input' ? (job.input?.database ?? '') : databaseOf(job),
    where: `${side}.database`,
    variables: variableValues(job.variables),
    locate: (path) => files.locate(path),
    waiter: { job: job.name },
  };
}
