import { rowNumber, type UndecodedRow } from '#rows/block';
import { replyKeysOf } from '#rows/kept-reply';
import { decodeResult, outputRowsOf } from '#rows/result';

/** What a block of results holds. It is noted when the block is stored, so that none need be read to describe an output. */
export interface BlockSummary {
  outputRows: number;
  /** In an open-ended output: each key of the replies, in order, with the first input row that has it. */
  replyKeys: [key: string, row: number][];
  /** The datasets that hold the rows of its long results, which are not counted here. */
  longResults?: string[];
}

export function summarize(results: UndecodedRow[], openEnded: boolean): BlockSummary {
  const [rows, longResults]: [UndecodedRow[], string[]] = [[], []];
  for (const result of results) {
    const own = outputRowsOf(result);
    for (const row of own) rows.push(row);
    const storedIn = own.length === 0 && decodeResult(result).note?.storedIn;
    if (storedIn) longResults.push(storedIn);
  }
  const keys = openEnded ? replyKeysOf(rows) : [];
  return { outputRows: rows.length, replyKeys: keys.map(([key, row]) => [key, rowNumber(row)]), longResults };
}
