import { Injectable } from '@nestjs/common';
import type { GetPartitionsResponse } from '#contracts/progress';
import { Store } from '#platform/store/store';
import { BlockRecord } from '../datasets/records';
import type { RowRange } from '../datasets/row-set';
import { Executions } from '../executions/executions';
import { PartitionRecord, type ExecutionRecord } from '../executions/records';
import { planPartitions } from '../partitioning/partition-plan';

const PAGE = 5000;

/** No count is stored for a partition. None of its blocks reaches into the next, so their sizes tell. */
@Injectable()
export class PartitionProgress {
  constructor(
    private readonly executions: Executions,
    private readonly store: Store,
  ) {}

  async of(execution: ExecutionRecord): Promise<GetPartitionsResponse> {
    const { job, openPartitions } = await this.executions.planOf(execution);
    const plan = planPartitions(execution.total, job.partition);
    const ranges = Array.from({ length: plan.count }, (_, index) => plan.range(index));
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
    const counts = ranges.map(() => 0);
    let index = 0;
    for await (const blocks of this.blockSizes(dataset)) {
      for (const { first, size } of blocks) {
        while (first > ranges[index]!.last) index++;
        counts[index]! += size;
      }
    }
    return counts;
  }

  private async *blockSizes(dataset: string): AsyncGenerator<{ first: number; size: number }[]> {
    for (let after = 0; ;) {
      const page = await this.store.read((db) =>
        db
          .createQueryBuilder(BlockRecord, 'b')
          .select(['b.firstRow AS first', 'b.rowCount AS size'])
          .where('b.dataset = :dataset AND b.firstRow > :after', { dataset, after })
          .orderBy('b.firstRow')
          .limit(PAGE)
          .getRawMany<{ first: number; size: number }>(),
      );
      yield page;
      if (page.length < PAGE) return;
      after = page.at(-1)!.first;
    }
  }
}
