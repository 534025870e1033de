import { Injectable } from '@nestjs/common';
import { Between, LessThan, MoreThan } from 'typeorm';
import type { Dataset } from '#contracts/dataset';
import { NotFoundError } from '#platform/errors';
import { newId } from '#platform/ids';
import { oneAhead } from '#platform/one-ahead';
import { Store } from '#platform/store/store';
import { blockPages } from './block-index';
import { insertBlocks, type BlockRows } from './blocks';
import { SegmentRecord, BlockRecord, DatasetRecord } from './records';
import { ALL_ROWS, RowSet } from './row-set';

/** How much one transaction deletes. */
const SLICE_BYTES = 8 << 20;

export type DatasetShape = Pick<DatasetRecord, 'kind' | 'name' | 'fields' | 'header'> & Partial<DatasetRecord>;

/** Makes, describes and deletes datasets. `DatasetReader` gives their rows. */
@Injectable()
export class Datasets {
  constructor(private readonly store: Store) {}

  /** Makes a dataset and fills it with pages of blocks. If they fail, nothing is left. */
  async create(shape: DatasetShape, pages?: AsyncIterable<BlockRows[]>): Promise<DatasetRecord> {
    // The shape may be another dataset, whose rows and claims do not carry over.
    const own = { id: newId(), held: false, viewOf: '', withdrawn: '', clues: null, touchedAt: this.store.now() };
    const record = Object.assign(new DatasetRecord(), shape, own);
    await this.store.write((db) => db.insert(DatasetRecord, record));
    if (!pages) return record;
    try {
      const output = record.kind === 'output' ? record : undefined;
      for await (const blocks of oneAhead(pages))
        await this.store.write((db) => insertBlocks(db, record.id, blocks, output));
    } catch (error) {
      await this.delete(record.id);
      throw error;
    }
    return record;
  }

  append(dataset: string, blocks: BlockRows[]): Promise<void> {
    return this.store.write((db) => insertBlocks(db, dataset, blocks));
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
    const { stored, withdrawn } = await this.contents(dataset);
    const rows = await this.store.read((db) => db.sum(BlockRecord, 'rowCount', { dataset: stored }));
    return (rows ?? 0) - [...withdrawn].length;
  }

  /** A dataset's rows are those in the blocks of the dataset `stored`, less the `withdrawn` ones. */
  async contents(id: string): Promise<{ stored: string; withdrawn: RowSet }> {
    const select = { id: true, viewOf: true, withdrawn: true };
    const record = await this.store.read((db) => db.findOne(DatasetRecord, { select, where: { id } }));
    return { stored: record?.viewOf || id, withdrawn: RowSet.parse(record?.withdrawn ?? '') };
  }

  async describe({ id, name, fields, layout, digest }: DatasetRecord): Promise<Dataset> {
    return { id, name, fields, digest, layout: layout ?? undefined, rows: await this.count(id) };
  }

  async delete(id: string): Promise<void> {
    await this.store.write((db) => db.update(DatasetRecord, { id }, { touchedAt: 0 }));
    await this.erase(id);
  }

  /** Leaves the dataset alone if it has been used since that time, however shortly before this call. */
  async deleteIfUnusedSince(id: string, time: number, signal: AbortSignal): Promise<void> {
    const unused = { id, held: false, touchedAt: LessThan(time) };
    const { affected } = await this.store.write((db) => db.update(DatasetRecord, unused, { touchedAt: 0 }));
    if (affected) await this.erase(id, signal);
  }

  /** Deletes in slices, because a long transaction would block a SQLite store. */
  private async erase(id: string, signal?: AbortSignal): Promise<void> {
    for await (const { first, last } of blockPages(this.store, id, ALL_ROWS, SLICE_BYTES)) {
      if (signal?.aborted) return;
      await this.store.write((db) => db.delete(BlockRecord, { dataset: id, firstRow: Between(first, last) }));
    }
    await this.store.write((db) => db.delete(SegmentRecord, { dataset: id }));
    await this.store.write((db) => db.delete(DatasetRecord, { id }));
  }
}
