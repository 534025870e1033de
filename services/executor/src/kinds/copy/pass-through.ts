import { isCopy } from '#job/kinds/kinds';
import type { DatasetReader } from '../../datasets/dataset-reader';
import type { Datasets } from '../../datasets/datasets';
import { columnPicker } from '#rows/pick-columns';
import { isUnchanged } from '../../datasets/preview-output';
import { planPartitions } from '../../partitioning/partition-plan';
import type { DatasetRecord } from '../../datasets/records';
import type { FullPlan } from '../../executions/executions';

/**
 * Where a job has no processor, gives its rows their results at once, so that none need travel to a batch-processor.
 * If the rows go out as they came in, the output becomes a view of the input and nothing is copied.
 * A ragged row is left without one, and goes the usual way to be padded or rejected. So do all rows that have to be
 * held to `input.types`, which a table does for itself.
 */
export async function passThrough(
  datasets: Datasets,
  reader: DatasetReader,
  {
    job,
    binding: { outputColumns },
    input,
    outputDataset,
  }: Pick<FullPlan, 'job' | 'binding' | 'outputDataset'> & { input: DatasetRecord },
  signal: AbortSignal,
): Promise<void> {
  // A block of results must lie within one partition, and a block of the input may span two.
  const { count } = planPartitions(await datasets.count(input.id), job.partition);
  if (!isCopy(job) || outputColumns.includes(-1) || count > 1) return;
  if (!job.output?.table && Object.keys(job.input?.types ?? {}).length > 0) return;
  if (isUnchanged(input, outputColumns)) {
    await datasets.update(outputDataset, { viewOf: input.id });
    return;
  }

  const resultsOf = columnPicker(outputColumns, input.fields.length);
  for await (const blocks of reader.blocks(input.id)) {
    signal.throwIfAborted();
    await datasets.append(outputDataset, blocks.map(resultsOf));
  }
}
