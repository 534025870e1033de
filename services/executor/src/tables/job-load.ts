import type { Binding } from '#contracts/batch_processor';
import type { LoadPlan } from '#contracts/executor';
import { Input, type Job } from '#contracts/job';
import { hasSideEffects, isCopy } from '#job/kinds/kinds';
import { tablesOf } from '#job/jobs/databases';
import { outputLayout } from '../datasets/output-layout';
import type { DatasetRecord } from '../datasets/records';
import type { ServerFiles } from '../files/server-files';
import { addressOf } from '../files/database-address';
import { contentOf } from './loading/content';
import type { Destination, Load } from './loading/load';

/** A job's tables, as yet with neither fields nor rows. */
export function destinationsOf(job: Job): (Destination & { route: string })[] {
  // With a processor, these fill its requests.
  const filling = isCopy(job) && { mapping: job.mapping, parameters: job.parameters };
  return tablesOf(job).map(({ route, where, output: { table, key, onConflict, action, unchanged } }) => {
    const update = action === 'UPDATE' ? { unchanged, origins: [] } : undefined;
    return { route, where, table, key, onConflict, update, fields: [], ...filling };
  });
}

/** All of a load but its destinations, whose rows are the input's in planning and the results in delivery. */
export function loadOf(
  { id, total, sourceDataset }: { id: string; total: number; sourceDataset?: string },
  { job, binding }: { job: Job; binding: Binding },
  { runId, round, ebatch, content, origin }: LoadPlan,
  input: DatasetRecord,
  files: ServerFiles,
): Omit<Load, 'destinations'> {
  const isCorrected = sourceDataset !== undefined && sourceDataset !== input.id;
  const sourceDigest = input.layout?.sourceDigest;
  return {
    id,
    round,
    runId,
    address: addressOf(job, 'output', files),
    ebatch: ebatch && { eddFile: ebatch.eddFile!, eddType: ebatch.eddType, reuse: ebatch.reuse! },
    blanks: job.blanks,
    copiedFields: hasSideEffects(job)
      ? binding.outputFields.filter((_, at) => binding.outputColumns[at]! >= 0)
      : undefined,
    content,
    // With other fields or another mapping, a job that copies makes other rows, even where they look alike.
    sourceDigest: sourceDigest && isCopy(job) ? contentOf(job, binding, sourceDigest) : sourceDigest,
    input: { name: input.name, digest: input.digest, origin, corrections: isCorrected ? input.id : undefined },
    source: {
      job: job.name,
      name: input.name,
      input: job.input ?? Input.create(),
      layout: outputLayout(input, binding),
    },
    lastRow: total,
  };
}
