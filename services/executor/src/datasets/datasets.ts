import { Injectable } from '@nestjs/common';
import { Between, LessThanOrEqual, MoreThan } from 'typeorm';
import type { Dataset } from '#contracts/dataset';
import { NotFoundError } from '#platform/errors';
import { newId } from '#platform/ids';
import { rowNumber, splitBlock, type EncodedRow } from '#platform/rows/block';
import { Store } from '#platform/store/store';
import { oneAhead } from '#platform/waiting';
import { insertBlocks, mergeBlocks, sliceRows, type BlockRows, type JoinedRows } from './blocks';
import { BatchRecord, BlockRecord, DatasetRecord } from './records';
import { ALL_ROWS, RowSet, type RowRange } from './row-set';

const PAGE_BYTES = 512 << 10;
const PAGE_BLOCKS = 500;

export type DatasetShape = Pick<DatasetRecord, 'kind' | 'name' | 'fields' | 'header'> & Partial<DatasetRecord>;

interface StoredBlock {
  first: number;
  count: number;
  data: Buffer;
}

/** Rows in the store. Everything here works a page at a time, so memory does not grow with a dataset. */
@Injectable()
export class Datasets {
  constructor(private readonly store: Store) {}

  /** Makes a dataset and fills it with pages of blocks. If they fail, nothing is left. */
  async create(shape: DatasetShape, pages: AsyncIterable<BlockRows[]> | never[] = []): Promise<DatasetRecord> {
    const defaults = { openEnded: false, routes: [], digest: '', ragged: false, layout: null, settings: null };
    const record = { ...defaults, ...shape, id: newId(), held: false, touchedAt: this.store.now() };
    await this.store.write((db) => db.insert(DatasetRecord, record));
    try {
      for await (const blocks of oneAhead(pages)) await this.append(record.id, blocks);
    } catch (error) {
      await this.delete(record.id);
      throw error;
    }
    return record;
  }

  append(dataset: string, blocks: BlockRows[]): Promise<void> {
    return this.store.write((db) => insertBlocks(db, dataset, blocks));
  }

  /** Gives an empty dataset the blocks of another, without their leaving the store. */
  async copyBlocks(from: string, to: string, signal: AbortSignal): Promise<void> {
    for await (const page of this.pages(from, ALL_ROWS, 16 * PAGE_BYTES)) {
      signal.throwIfAborted();
      await this.store.write(
        (db) => db.sql`
          INSERT INTO rowcall_blocks (dataset, first_row, row_count, size, spans, data)
          SELECT CAST(${to} AS text), first_row, row_count, size, spans, data FROM rowcall_blocks
          WHERE dataset = ${from} AND first_row BETWEEN ${page.first} AND ${page.last}`,
      );
    }
  }

  /** Also counts as a use, which keeps a dataset that no run refers to from being collected. */
  async update(id: string, changes: Partial<DatasetRecord> = {}): Promise<DatasetRecord> {
    const touchedAt = this.store.now();
    await this.store.write((db) => db.update(DatasetRecord, { id, touchedAt: MoreThan(0) }, { ...changes, touchedAt }));
    return this.get(id);
  }

  async get(id: string): Promise<DatasetRecord> {
    const record = await this.store.read((db) => db.findOneBy(DatasetRecord, { id, touchedAt: MoreThan(0) }));
    if (!record) throw new NotFoundError(`There is no dataset "${id}".`);
    return record;
  }

  async count(dataset: string): Promise<number> {
    return (await this.store.read((db) => db.sum(BlockRecord, 'rowCount', { dataset }))) ?? 0;
  }

  async describe({ id, name, fields, layout, digest }: DatasetRecord): Promise<Dataset> {
    return { id, name, fields, digest, layout: layout ?? undefined, rows: await this.count(id) };
  }

  /** All the rows, in order. */
  rows(dataset: string): AsyncGenerator<EncodedRow[]> {
    return mergeBlocks(this.blocks(dataset));
  }

  /** The rows of an input that lie in the set's range and are not in it. */
  async *rowsExcept(dataset: string, done: RowSet): AsyncGenerator<EncodedRow[]> {
    const { last } = done.range;
    const [first] = done.missing();
    if (first === undefined) return;
    const wanted = (number: number): boolean => number >= first && number <= last && !done.has(number);
    for await (const blocks of this.blocks(dataset, await this.covering(dataset, { first, last }))) {
      const rows = ([] as EncodedRow[]).concat(...blocks);
      const page = { first: rowNumber(rows[0]!), last: rowNumber(rows.at(-1)!) };
      const whole = page.first >= first && page.last <= last && !done.hasAny(page);
      yield whole ? rows : rows.filter((row) => wanted(rowNumber(row)));
    }
  }

  /** The rows of an input that lie in the range, as they are stored. */
  async *stretch(dataset: string, range: RowRange): AsyncGenerator<JoinedRows> {
    for await (const { first, count, data } of this.stored(dataset, await this.covering(dataset, range))) {
      yield sliceRows({ first, last: first + count - 1, data }, range);
    }
  }

  /** Pages of the blocks that start in the range, in the order of their first rows. */
  async *blocks(dataset: string, range = ALL_ROWS): AsyncGenerator<EncodedRow[][]> {
    for await (const page of oneAhead(this.storedPages(dataset, range))) yield page.map(({ data }) => splitBlock(data));
  }

  /** The same blocks, one by one and as bytes. */
  async *stored(dataset: string, range: RowRange): AsyncGenerator<StoredBlock, void> {
    for await (const page of oneAhead(this.storedPages(dataset, range))) yield* page;
  }

  /** Which rows of the range these result datasets hold. */
  async rowSet(datasets: string[], range: RowRange): Promise<RowSet> {
    const set = new RowSet(range);
    for (const dataset of datasets) {
      for await (const blocks of this.index(dataset, range)) {
        for (const [first, last] of blocks.flatMap(({ spans }) => spans)) set.add(first, last);
      }
    }
    return set;
  }

  /** Deletes in slices, because a long transaction would block a SQLite store. */
  async delete(id: string, signal?: AbortSignal): Promise<void> {
    await this.store.write((db) => db.update(DatasetRecord, { id }, { touchedAt: 0 }));
    for await (const { first, last } of this.pages(id, ALL_ROWS, 16 * PAGE_BYTES)) {
      if (signal?.aborted) return;
      await this.store.write((db) => db.delete(BlockRecord, { dataset: id, firstRow: Between(first, last) }));
    }
    await this.store.write((db) => db.delete(BatchRecord, { dataset: id }));
    await this.store.write((db) => db.delete(DatasetRecord, { id }));
  }

  /** The range in which those of an input's blocks start that hold these rows. */
  private async covering(dataset: string, { first, last }: RowRange): Promise<RowRange> {
    const where = { dataset, firstRow: LessThanOrEqual(first) };
    return { first: (await this.store.read((db) => db.maximum(BlockRecord, 'firstRow', where))) ?? first, last };
  }

  private async *storedPages(dataset: string, range: RowRange): AsyncGenerator<StoredBlock[]> {
    for await (const { first, last } of this.pages(dataset, range)) {
      const blocks = await this.store.read(
        (db) => db.sql<StoredBlock[]>`
          SELECT first_row AS first, row_count AS count, data FROM rowcall_blocks
          WHERE dataset = ${dataset} AND first_row BETWEEN ${first} AND ${last} ORDER BY first_row`,
      );
      if (blocks.length > 0) yield blocks;
    }
    // Rows that were deleted from under us must not pass for the end.
    await this.get(dataset);
  }

  private async *pages(dataset: string, range: RowRange, pageBytes = PAGE_BYTES): AsyncGenerator<RowRange> {
    for await (const blocks of this.index(dataset, range)) {
      let first;
      let bytes = 0;
      for (const block of blocks) {
        first ??= block.firstRow;
        bytes += block.size;
        if (bytes < pageBytes && block !== blocks.at(-1)) continue;
        yield { first, last: block.firstRow };
        [first, bytes] = [undefined, 0];
      }
    }
  }

  private async *index(dataset: string, { first, last }: RowRange): AsyncGenerator<Omit<BlockRecord, 'data'>[]> {
    while (first <= last) {
      const blocks = await this.store.read((db) =>
        db.find(BlockRecord, {
          select: { dataset: true, firstRow: true, size: true, spans: true },
          where: { dataset, firstRow: Between(first, last) },
          order: { firstRow: 'ASC' },
          take: PAGE_BLOCKS,
        }),
      );
      yield blocks;
      if (blocks.length < PAGE_BLOCKS) return;
      first = blocks.at(-1)!.firstRow + 1;
    }
  }
}
