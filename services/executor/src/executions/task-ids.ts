import type { TryRef } from './records';

export const PARTITION_QUEUE = 'partitions';
/** For partitions that invoke workflows. They only wait, and must not take the workers that those workflows need. */
export const INVOCATION_QUEUE = 'invocations';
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
