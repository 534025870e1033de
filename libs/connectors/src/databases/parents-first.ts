import type { ForeignKey } from './driver/tables';

/** Puts each table after those that it refers to. Tables that refer to each other keep their order. */
export function parentsFirst<T>(items: T[], tableOf: (item: T) => string, keys: ForeignKey[]): T[] {
  const waiting = [...items];
  const isWaiting = (table: string): boolean => waiting.some((item) => tableOf(item) === table);
  const isReady = (item: T): boolean =>
    !keys.some(({ child, parent }) => child === tableOf(item) && parent !== child && isWaiting(parent));
  return items.flatMap(() => waiting.splice(Math.max(0, waiting.findIndex(isReady)), 1));
}
