import { Injectable } from '@nestjs/common';
import { LessThanOrEqual } from 'typeorm';
import { oneAhead } from '#platform/one-ahead';
import { joinBlock, rowNumber, splitBlock, type splitUndecoded, type EncodedRow } from '#rows/block';
import { Store } from '#platform/store/store';
import { mapEach } from '#platform/map-each';
import { blockIndex, blockPages } from './block-index';
import { mergeBlocks, sliceRows, type JoinedRows } from './blocks';
import { Datasets } from './datasets';
import { BlockRecord } from './records';
import { RowCursor } from './row-cursor';
import { ALL_ROWS, RowSet, type RowRange } from './row-set';

const PAGE_BYTES = 512 << 10;

/** Reads stored rows a page at a time, so memory does not grow with a dataset. */
@Injectable()
export class DatasetReader {
  constructor(
    private readonly datasets: Datasets,
    private readonly store: Store,
  ) {}

  /** All the rows, in order. */
  async *rows(dataset: string): AsyncGenerator<EncodedRow[]> {
    for await (const block of this.inOrder(dataset)) yield splitBlock(block);
  }

  /** The same rows as bytes. */
  async *inOrder(dataset: string): AsyncGenerator<Buffer> {
    const { stored, withdrawn } = await this.datasets.contents(dataset);
    const pages = mapEach(oneAhead(this.storedPages(stored, ALL_ROWS)), (page) => page.map(({ data }) => data));
    // Merging goes by the blocks' first rows, so it comes before any are left out.
    for await (const block of mergeBlocks(pages)) {
      yield withdrawn.isEmpty ? block : joinBlock(without(withdrawn, splitBlock(block)));
    }
  }

  /** The rows of an input that lie in the set's range and are not in it. `split` may leave them undecoded. */
  async *rowsExcept(dataset: string, done: RowSet, split?: typeof splitUndecoded): AsyncGenerator<EncodedRow[]> {
    const { last } = done.range;
    const [first] = done.missing();
    if (first === undefined) return;
    const wanted = (number: number): boolean => number >= first && number <= last && !done.has(number);
    for await (const blocks of this.blocks(dataset, await this.covering(dataset, { first, last }), split)) {
      const rows = ([] as EncodedRow[]).concat(...blocks);
      const page = { first: rowNumber(rows[0]!), last: rowNumber(rows.at(-1)!) };
      const whole = page.first >= first && page.last <= last && !done.hasAny(page);
      yield whole ? rows : rows.filter((row) => wanted(rowNumber(row)));
    }
  }

  /** The rows of an input that lie in the range, as they are stored. */
  async *stretch(dataset: string, range: RowRange): AsyncGenerator<JoinedRows> {
    for await (const block of this.stored(dataset, await this.covering(dataset, range))) yield sliceRows(block, range);
  }

  /** Pages of the blocks that start in the range, in the order of their first rows. */
  async *blocks(
    dataset: string,
    range = ALL_ROWS,
    split: typeof splitUndecoded = splitBlock,
  ): AsyncGenerator<EncodedRow[][]> {
    const { stored, withdrawn } = await this.datasets.contents(dataset);
    for await (const page of oneAhead(this.storedPages(stored, range))) {
      yield page.map(({ data }) => without(withdrawn, split(data))).filter((rows) => rows.length > 0);
    }
  }

  /** The same blocks, one by one and as bytes. `last` is exact only where a block's rows are consecutive. */
  async *stored(dataset: string, range: RowRange): AsyncGenerator<JoinedRows, void> {
    const { stored, withdrawn } = await this.datasets.contents(dataset);
    if (withdrawn.isEmpty) {
      for await (const page of oneAhead(this.storedPages(stored, range))) yield* page;
      return;
    }
    for await (const page of this.blocks(dataset, range)) {
      yield* page.map((rows) => ({ first: rowNumber(rows[0]!), last: rowNumber(rows.at(-1)!), data: joinBlock(rows) }));
    }
  }

  cursor(dataset: string): RowCursor {
    return new RowCursor(this.rows(dataset));
  }

  /** Which rows of the range these result datasets hold. */
  async rowSet(datasets: string[], range: RowRange): Promise<RowSet> {
    const set = new RowSet(range);
    for (const dataset of datasets) {
      const { stored, withdrawn } = await this.datasets.contents(dataset);
      for await (const blocks of blockIndex(this.store, stored, range)) {
        for (const [first, last] of blocks.flatMap(({ spans }) => spans)) {
          if (withdrawn.isEmpty) set.add(first, last);
          else for (const row of withdrawn.missing({ first, last })) set.add(row);
        }
      }
    }
    return set;
  }

  /** The range in which those of an input's blocks start that hold these rows. */
  private async covering(dataset: string, { first, last }: RowRange): Promise<RowRange> {
    const where = { dataset, firstRow: LessThanOrEqual(first) };
    return { first: (await this.store.read((db) => db.maximum(BlockRecord, 'firstRow', where))) ?? first, last };
  }

  private async *storedPages(dataset: string, range: RowRange): AsyncGenerator<JoinedRows[]> {
    for await (const { first, last } of blockPages(this.store, dataset, range, PAGE_BYTES)) {
      const blocks = await this.store.read(
        (db) => db.sql<JoinedRows[]>`
          SELECT first_row AS first, first_row + row_count - 1 AS last, data FROM rowcall_blocks
          WHERE dataset = ${dataset} AND first_row BETWEEN ${first} AND ${last} ORDER BY first_row`,
      );
      if (blocks.length > 0) yield blocks;
    }
    // Rows that were deleted from under us must not pass for the end.
    await this.datasets.get(dataset);
  }
}

function without(withdrawn: RowSet, rows: EncodedRow[]): EncodedRow[] {
  return withdrawn.isEmpty ? rows : rows.filter((row) => !withdrawn.has(rowNumber(row)));
}
