import { Injectable } from '@nestjs/common';
import { Between, type EntityManager } from 'typeorm';
import type { ScriptBatch as Segment } from '#contracts/batch_processor';
import { inParts } from '#platform/in-parts';
import { Store } from '#platform/store/store';
import { SegmentRecord, BlockRecord } from '../records';
import { ALL_ROWS, type RowRange } from '../row-set';

const PAGE = 500;
const SEGMENTS_PER_INSERT = 100;

/** A segment without `state` and `drained`, which may be large. */
export type SegmentSummary = Omit<Segment, 'state' | 'drained'>;

/** Reads the segments of a script's results, which the manual and the contract call its batches. Other datasets have none. */
@Injectable()
export class Segments {
  constructor(private readonly store: Store) {}

  /** Those that start in the range, in order. */
  async *of(dataset: string, { first, last } = ALL_ROWS): AsyncGenerator<SegmentSummary> {
    const select = { dataset: true, firstRow: true, lastRow: true, status: true, routes: true, reason: true };
    while (first <= last) {
      const where = { dataset, firstRow: Between(first, last) };
      const page = await this.store.read((db) =>
        db.find(SegmentRecord, { select, where, order: { firstRow: 'ASC' }, take: PAGE }),
      );
      yield* page;
      if (page.length < PAGE) return;
      first = page.at(-1)!.firstRow + 1;
    }
  }

  get(dataset: string, firstRow: number): Promise<SegmentRecord> {
    return this.store.read((db) => db.findOneByOrFail(SegmentRecord, { dataset, firstRow }));
  }

  /** How many of the rejects belong to cancelled segments. */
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
      const segment = await this.get(from, firstRow);
      await this.store.write((db) => saveSegments(db, to, [segment]));
    }
  }
}

export async function saveSegments(db: EntityManager, dataset: string, segments: Segment[]): Promise<void> {
  const records = segments.map((segment) => ({ ...segment, dataset }));
  for (const some of inParts(records, SEGMENTS_PER_INSERT))
    await db.upsert(SegmentRecord, some, ['dataset', 'firstRow']);
}
