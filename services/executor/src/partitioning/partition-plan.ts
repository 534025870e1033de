import type { Partitioning } from '#contracts/job';
import { InvalidError } from '#platform/errors';
import type { RowRange } from '../datasets/row-set';

const MAX_PARTITIONS = 100_000;

export interface PartitionPlan {
  count: number;
  range(index: number): RowRange;
}

/** Splits rows into ranges, none of them empty. It is a pure function, so a plan is stored as its arguments. */
export function planPartitions(rows: number, { fixedSize, fixedCount = 1 }: Partitioning = {}): PartitionPlan {
  const count = fixedSize ? Math.ceil(rows / fixedSize) : Math.min(rows, fixedCount);
  if (count > MAX_PARTITIONS) {
    throw new InvalidError(
      `partition: ${rows} rows would make ${count} partitions, and the limit is ${MAX_PARTITIONS}. Make them larger.`,
    );
  }
  // Without a fixed size, the first partitions each take one of the rows that are left over.
  const rowsBefore = (index: number): number =>
    fixedSize ? Math.min(rows, index * fixedSize) : index * Math.floor(rows / count) + Math.min(index, rows % count);
  return { count, range: (index) => ({ first: rowsBefore(index) + 1, last: rowsBefore(index + 1) }) };
}

export function partitionRanges(rows: number, partitioning?: Partitioning): RowRange[] {
  const plan = planPartitions(rows, partitioning);
  return Array.from({ length: plan.count }, (_, index) => plan.range(index));
}
