import type { TryRef } from './records';

export const PARTITION_QUEUE = 'partitions';
export const DELIVERY_QUEUE = 'deliveries';

export interface PartitionRef extends TryRef {
  position: number;
}

export function taskId({ id, try: tryNumber }: TryRef, position = 0): string {
  return `${tryNumber}/${position}/${id}`;
}

export function parseTaskId(task: string): PartitionRef {
  const [tryNumber, position, ...id] = task.split('/');
  return { id: id.join('/'), try: Number(tryNumber), position: Number(position) };
}
