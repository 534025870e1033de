import { Between } from 'typeorm';
import type { Store } from '#platform/store/store';
import { BlockRecord } from './records';
import type { RowRange } from './row-set';

const BLOCKS_PER_QUERY = 500;

type IndexEntry = Pick<BlockRecord, 'firstRow' | 'rowCount' | 'size' | 'spans' | 'summary'>;

/** Splits the blocks that start in the range into pages of about this size. Each is the range in which its blocks start. */
export async function* blockPages(
  store: Store,
  dataset: string,
  range: RowRange,
  pageBytes: number,
): AsyncGenerator<RowRange> {
  for await (const blocks of blockIndex(store, dataset, range)) {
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

/** What is known of the blocks that start in the range without reading their rows, in the order of their first rows. */
export async function* blockIndex(
  store: Store,
  dataset: string,
  { first, last }: RowRange,
  also: { summary?: true } = {},
): AsyncGenerator<IndexEntry[]> {
  while (first <= last) {
    const blocks = await store.read((db) =>
      db.find(BlockRecord, {
        select: { dataset: true, firstRow: true, rowCount: true, size: true, spans: true, ...also },
        where: { dataset, firstRow: Between(first, last) },
        order: { firstRow: 'ASC' },
        take: BLOCKS_PER_QUERY,
      }),
    );
    yield blocks;
    if (blocks.length < BLOCKS_PER_QUERY) return;
    first = blocks.at(-1)!.firstRow + 1;
  }
}
