import { In, type EntityManager } from 'typeorm';
import { rowNumber, type EncodedRow } from '#rows/block';
import { inRowOrder, insertBlocks } from '../../datasets/blocks';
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
  private loose: EncodedRow[][] = [];
  private looseChars = 0;

  constructor(
    private readonly dataset: string,
    private readonly openEnded: boolean,
  ) {}

  /** Returns what stores these results, which may be run again if its transaction fails. */
  add(results: EncodedRow[], isLast: boolean): (db: EntityManager) => Promise<void> {
    const { dataset, openEnded, loose } = this;
    const chars = results.reduce((sum, row) => sum + row.length, 0);
    const isFull = loose.length >= MOST_LOOSE || this.looseChars + chars >= JOINED_CHARS;
    const joins = loose.length > 0 && (isFull || isLast);
    const block = inRowOrder(joins ? results.concat(...loose) : results);
    if (joins) [this.loose, this.looseChars] = [[], 0];
    else if (chars > 0 && chars < SMALL_CHARS)
      [this.loose, this.looseChars] = [[...loose, block], this.looseChars + chars];

    return async (db) => {
      if (joins) await db.delete(BlockRecord, { dataset, firstRow: In(loose.map(([row]) => rowNumber(row!))) });
      await insertBlocks(db, dataset, [block], { openEnded });
    };
  }
}
