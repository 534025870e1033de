import type { EncodedRow } from '#rows/block';
import { cellText } from '#rows/cell';
import { memberTexts } from '#rows/exact-json';
import { decodeResult, isOrdinaryRow } from '#rows/result';

/** What a block of results holds. It is noted when the block is stored, so that none need be read to describe an output. */
export interface BlockSummary {
  outputRows: number;
  /** In an open-ended output: each key of the replies, in order, with the first input row that has it. */
  replyKeys: [key: string, row: number][];
  /** The datasets that hold the rows of its long results, which are not counted here. */
  longResults?: string[];
}

export function summarize(results: EncodedRow[], openEnded: boolean): BlockSummary {
  const listed = openEnded ? results : results.filter((result) => !isOrdinaryRow(result));
  const keys = new Map<string, number>();
  const longResults: string[] = [];
  let outputRows = results.length - listed.length;
  for (const { number, rows, note } of listed.map(decodeResult)) {
    outputRows += rows.length;
    if (note?.storedIn) longResults.push(note.storedIn);
    for (const { cells } of openEnded ? rows : []) {
      for (const key of memberTexts(cellText(cells.at(-1))).keys()) if (!keys.has(key)) keys.set(key, number);
    }
  }
  return { outputRows, replyKeys: [...keys], longResults };
}
