import type { ExecutorServiceClient } from '#contracts/executor';
import type { Trigger } from '#contracts/trigger';
import { exampleVariables } from '../triggers/variables';
import { checkPatterns } from './check-patterns';
import type { Contents } from './contents';

/** Checks the jobs as each trigger would run them, so that a mistake shows now and not at the first firing. */
export async function validateJobs(
  { jobs, masked }: Contents,
  triggers: Trigger[],
  executor: ExecutorServiceClient,
  now: number,
): Promise<void> {
  // Such a workflow gets its variables from the rows that invoke it.
  const isInvoked = masked.workflow && triggers.length === 0;
  const ofTriggers = triggers.map(({ folder }) => exampleVariables(now, folder?.path));
  for (const more of triggers.length > 0 ? ofTriggers : [{}]) {
    for (const stored of jobs) {
      const job = { ...stored, variables: { ...stored.variables, ...more } };
      checkPatterns(job);
      if (!isInvoked) await executor.validate({ job });
    }
  }
}
