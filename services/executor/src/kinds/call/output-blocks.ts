import { In, type EntityManager } from 'typeorm';
import { insertNew } from '#platform/store/by-key';
import { joinUndecoded, rowNumber, type UndecodedRow } from '#rows/block';
import { summarize } from '../../datasets/block-summary';
import { blockOf, inRowOrder } from '../../datasets/blocks';
import { BlockRecord } from '../../datasets/records';

/** A block of fewer characters costs more to store and to read than its rows do. */
const SMALL_CHARS = 2 << 10;
const JOINED_CHARS = 32 << 10;
const MOST_LOOSE = 100;

/**
 * The output that one attempt writes. A slow run commits a row or two at a time, so its small blocks are replaced with
 * one every so often, and it ends up stored much as a fast run is.
 */
export class OutputBlocks {
  private loose: UndecodedRow[][] = [];
  private looseChars = 0;

  constructor(
    private readonly dataset: string,
    private readonly openEnded: boolean,
  ) {}

  /** Returns what stores these results, which may be run again if its transaction fails. */
  add(results: UndecodedRow[], isLast: boolean): (db: EntityManager) => Promise<void> {
    const { dataset, openEnded, loose } = this;
    const chars = results.reduce((sum, row) => sum + row.length, 0);
    const isFull = loose.length >= MOST_LOOSE || this.looseChars + chars >= JOINED_CHARS;
    const joins = loose.length > 0 && (isFull || isLast);
    const block = inRowOrder(joins ? results.concat(...loose) : results);
    if (joins) [this.loose, this.looseChars] = [[], 0];
    else if (chars > 0 && chars < SMALL_CHARS)
      [this.loose, this.looseChars] = [[...loose, block], this.looseChars + chars];

    const data = joinUndecoded(block);
    const record = { ...blockOf(dataset, block.map(rowNumber), data), summary: summarize(block, openEnded) };
    return async (db) => {
      if (joins) await db.delete(BlockRecord, { dataset, firstRow: In(loose.map(([row]) => rowNumber(row!))) });
      if (block.length > 0) await insertNew(db, BlockRecord, [record]);
    };
  }
}
