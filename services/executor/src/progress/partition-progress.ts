import { Injectable } from '@nestjs/common';
import type { GetPartitionsResponse } from '#contracts/progress';
import { Store } from '#platform/store/store';
import { blockIndex } from '../datasets/block-index';
import { Datasets } from '../datasets/datasets';
import { ALL_ROWS, type RowRange } from '../datasets/row-set';
import { Executions } from '../executions/executions';
import { PartitionRecord, type ExecutionRecord } from '../executions/records';
import { partitionRanges } from '../partitioning/partition-plan';

/** No count is stored for a partition. No block reaches from one into the next, so the index of blocks tells. */
@Injectable()
export class PartitionProgress {
  constructor(
    private readonly executions: Executions,
    private readonly datasets: Datasets,
    private readonly store: Store,
  ) {}

  async of(execution: ExecutionRecord): Promise<GetPartitionsResponse> {
    const { job, openPartitions } = await this.executions.planOf(execution);
    const ranges = partitionRanges(execution.total, job.partition);
    const claimed = await this.store.read((db) =>
      db.findBy(PartitionRecord, { execution: execution.id, claimed: true }),
    );
    return {
      total: ranges.map(({ first, last }) => last - first + 1),
      succeeded: await this.countRows(execution.outputDataset, ranges),
      rejected: await this.countRows(execution.rejectsDataset, ranges),
      active: claimed.flatMap(({ position }) => openPartitions[position] ?? []),
    };
  }

  private async countRows(dataset: string, ranges: RowRange[]): Promise<number[]> {
    const { stored, withdrawn } = await this.datasets.contents(dataset);
    const counts = ranges.map(() => 0);
    let index = 0;
    for await (const blocks of blockIndex(this.store, stored, ALL_ROWS)) {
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
}
