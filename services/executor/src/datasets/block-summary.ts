import type { EncodedRow } from '#rows/block';
import { cellText } from '#rows/cell';
import { memberTexts } from '#rows/exact-json';
import { decodeResult, isOrdinaryRow } from '#rows/result';

/** What a block of results holds. It is noted when the block is stored, so that none need be read to describe an output. */
export interface BlockSummary {
  outputRows: number;
  /** In an open-ended output: each key of the replies, in order, with the first input row that has it. */
  replyKeys: [key: string, row: number][];
}

export function summarize(results: EncodedRow[], openEnded: boolean): BlockSummary {
  const listed = openEnded ? results : results.filter((result) => !isOrdinaryRow(result));
  const keys = new Map<string, number>();
  let outputRows = results.length - listed.length;
  for (const { number, rows } of listed.map(decodeResult)) {
    outputRows += rows.length;
    for (const { cells } of openEnded ? rows : []) {
      for (const key of memberTexts(cellText(cells.at(-1))).keys()) if (!keys.has(key)) keys.set(key, number);
    }
  }
  return { outputRows, replyKeys: [...keys] };
}
