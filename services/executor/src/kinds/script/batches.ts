import { Injectable } from '@nestjs/common';
import { Between, type EntityManager } from 'typeorm';
import type { ScriptBatch } from '#contracts/batch_processor';
import { Store } from '#platform/store/store';
import { BatchRecord, BlockRecord } from '../../datasets/records';
import { ALL_ROWS, type RowRange } from '../../datasets/row-set';

const PAGE = 500;
const BATCHES_PER_INSERT = 100;

/** A batch without `state` and `drained`, which may be large. */
export type BatchSummary = Omit<ScriptBatch, 'state' | 'drained'>;

/** Reads the batches of a script's results. Any other dataset has none. */
@Injectable()
export class Batches {
  constructor(private readonly store: Store) {}

  /** Those that start in the range, in order. */
  async *of(dataset: string, { first, last } = ALL_ROWS): AsyncGenerator<BatchSummary> {
    const select = { dataset: true, firstRow: true, lastRow: true, status: true, routes: true, reason: true };
    while (first <= last) {
      const where = { dataset, firstRow: Between(first, last) };
      const page = await this.store.read((db) =>
        db.find(BatchRecord, { select, where, order: { firstRow: 'ASC' }, take: PAGE }),
      );
      yield* page;
      if (page.length < PAGE) return;
      first = page.at(-1)!.firstRow + 1;
    }
  }

  get(dataset: string, firstRow: number): Promise<BatchRecord> {
    return this.store.read((db) => db.findOneByOrFail(BatchRecord, { dataset, firstRow }));
  }

  /** How many of the rejects belong to cancelled batches. */
  async cancelledRows(output: string, rejects: string, range = ALL_ROWS): Promise<number> {
    let rows = 0;
    for await (const { status, firstRow, lastRow } of this.of(output, range)) {
      if (status !== 'CANCELLED') continue;
      const where = { dataset: rejects, firstRow: Between(firstRow, lastRow) };
      rows += (await this.store.read((db) => db.sum(BlockRecord, 'rowCount', where))) ?? 0;
    }
    return rows;
  }

  async copy(from: string, to: string, range: RowRange): Promise<void> {
    for await (const { firstRow } of this.of(from, range)) {
      const batch = await this.get(from, firstRow);
      await this.store.write((db) => saveBatches(db, to, [batch]));
    }
  }
}

export async function saveBatches(db: EntityManager, dataset: string, batches: ScriptBatch[]): Promise<void> {
  for (let start = 0; start < batches.length; start += BATCHES_PER_INSERT) {
    const records = batches.slice(start, start + BATCHES_PER_INSERT).map((batch) => ({ ...batch, dataset }));
    await db.upsert(BatchRecord, records, ['dataset', 'firstRow']);
  }
}
