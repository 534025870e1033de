import type { GetPartitionsResponse } from '#contracts/progress';
import type { Store } from '#platform/store/store';
import { blockIndex } from '../datasets/block-index';
import type { Datasets } from '../datasets/datasets';
import { ALL_ROWS, type RowRange } from '../datasets/row-set';
import type { FullPlan } from '../executions/executions';
import { PartitionRecord, type ExecutionRecord } from '../executions/records';
import { partitionRanges } from '../partitioning/partition-plan';

/** No count is stored for a partition. No block reaches from one into the next, so the index of blocks tells. */
export async function partitionProgress(
  store: Store,
  datasets: Datasets,
  execution: ExecutionRecord,
  { job, openPartitions }: FullPlan,
): Promise<GetPartitionsResponse> {
  const ranges = partitionRanges(execution.total, job.partition);
  const claimed = await store.read((db) => db.findBy(PartitionRecord, { execution: execution.id, claimed: true }));
  return {
    total: ranges.map(({ first, last }) => last - first + 1),
    succeeded: await countRows(store, datasets, execution.outputDataset, ranges),
    rejected: await countRows(store, datasets, execution.rejectsDataset, ranges),
    active: claimed.flatMap(({ position }) => openPartitions[position] ?? []),
  };
}

async function countRows(store: Store, datasets: Datasets, dataset: string, ranges: RowRange[]): Promise<number[]> {
  const { stored, withdrawn } = await datasets.contents(dataset);
  const counts = ranges.map(() => 0);
  let index = 0;
  for await (const blocks of blockIndex(store, stored, ALL_ROWS)) {
    for (const { firstRow, spans } of blocks) {
      while (firstRow > ranges[index]!.last) index++;
      for (const [first, last] of spans) counts[index]! += last - first + 1;
    }
  }
  index = 0;
  for (const row of withdrawn) {
    while (row > ranges[index]!.last) index++;
    counts[index]!--;
  }
  return counts;
}
