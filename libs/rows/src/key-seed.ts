import { encodeCells, type Row } from './block';

/** What a row gives to the idempotency key of its call, unless it has been given another seed. Edits elsewhere move its line. */
export function usualKeySeed({ number, cells }: Row): string {
  return `${number}${encodeCells(cells)}`;
}
