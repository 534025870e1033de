import type { Job } from '#contracts/job';
import { hasSideEffects } from '#job/kinds/kinds';
import { tablesOf } from '#job/jobs/databases';

/** Whether a row can go through these jobs twice with no harm: they call nothing, and each table keeps it once. */
export function absorbsRepeats(jobs: Job[]): boolean {
  const tables = jobs.flatMap(tablesOf);
  return (
    !jobs.some(hasSideEffects) &&
    tables.length > 0 &&
    tables.every(({ output }) => output.onConflict === 'SKIP' || output.onConflict === 'UPDATE')
  );
}
