import { hash } from 'node:crypto';
import { encodeCells, type Row } from '#platform/rows/block';

/** The same for the same rows on every try, and new if one is corrected. Lines are left out: edits elsewhere move them. */
export function idempotencyKey(executionId: string, rows: readonly Row[]): string {
  let text = executionId;
  for (const { number, cells } of rows) text += `\n${number}${encodeCells(cells)}`;
  return hash('sha256', text).slice(0, 32);
}
