import type { EntityManager } from 'typeorm';
import { concatBlocks, joinBlock, rowNumber, type EncodedRow } from '#rows/block';
import { RowBytes } from '#rows/row-bytes';
import { insertNew } from '#platform/store/by-key';
import { BlockRecord } from './records';
import type { RowRange } from './row-set';

const BLOCKS_PER_INSERT = 200;
const GATHERED_BYTES = 200 << 10;

export function inRowOrder(rows: EncodedRow[]): EncodedRow[] {
  return rows
    .map((row) => ({ row, number: rowNumber(row) }))
    .sort((a, b) => a.number - b.number)
    .map(({ row }) => row);
}

/** Rows with consecutive numbers, already joined. */
export interface JoinedRows extends RowRange {
  data: Buffer;
}

/** Those of the rows that lie in the range, which must be at least one. */
export function sliceRows(rows: JoinedRows, range: RowRange): JoinedRows {
  const [first, last] = [Math.max(rows.first, range.first), Math.min(rows.last, range.last)];
  if (first === rows.first && last === rows.last) return rows;
  const bytes = RowBytes.from(rows.data, last - rows.first + 1, Infinity);
  return { first, last, data: rows.data.subarray(bytes.startOf(first - rows.first), bytes.endOf(last - rows.first)) };
}

/** The rows of one block, in order. */
export type BlockRows = EncodedRow[] | JoinedRows;

/** Inserting a block again does nothing. */
export function insertBlocks(db: EntityManager, dataset: string, blocks: BlockRows[]): Promise<void> {
  const records = blocks.map((rows): BlockRecord => {
    if (Array.isArray(rows)) return blockOf(dataset, rows.map(rowNumber), joinBlock(rows));
    const { first, last, data } = rows;
    return { dataset, firstRow: first, rowCount: last - first + 1, size: data.length, spans: [[first, last]], data };
  });
  return insertRecords(
    db,
    records.filter(({ rowCount }) => rowCount > 0),
  );
}

export async function insertRecords(db: EntityManager, records: BlockRecord[]): Promise<void> {
  for (let start = 0; start < records.length; start += BLOCKS_PER_INSERT) {
    await insertNew(db, BlockRecord, records.slice(start, start + BLOCKS_PER_INSERT));
  }
}

/** `numbers` are those of the rows in `data`. */
export function blockOf(dataset: string, numbers: number[], data: Buffer): BlockRecord {
  return { dataset, firstRow: numbers[0]!, rowCount: numbers.length, size: data.length, spans: spansOf(numbers), data };
}

/** Joins consecutive numbers. */
export function spansOf(numbers: number[]): BlockRecord['spans'] {
  const spans: BlockRecord['spans'] = [];
  for (const number of numbers) {
    const latest = spans.at(-1);
    if (latest?.[1] === number - 1) latest[1] = number;
    else spans.push([number, number]);
  }
  return spans;
}

/**
 * Turns pages of blocks, in the order of their first rows, into rows in order. Blocks overlap where a slow row was
 * committed after its neighbours, so rows are held back until no later block can start before them.
 */
export async function* mergeBlocks(pages: AsyncIterable<EncodedRow[][]>): AsyncGenerator<EncodedRow[]> {
  let held: EncodedRow[] = [];
  for await (const blocks of pages) {
    const settled = rowNumber(blocks.at(-1)![0]!);
    const joined = held.concat(...blocks);
    const rows = overlap([held, ...blocks]) ? inRowOrder(joined) : joined;
    held = rows.splice(rows.findLastIndex((row) => rowNumber(row) <= settled) + 1);
    yield rows;
  }
  if (held.length > 0) yield held;
}

/** Joins small blocks, and leaves out empty ones. */
export async function* gathered(blocks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const held: Buffer[] = [];
  let bytes = 0;
  for await (const block of blocks) {
    if (block.length > 0) held.push(block);
    if ((bytes += block.length) < GATHERED_BYTES) continue;
    yield concatBlocks(held.splice(0));
    bytes = 0;
  }
  if (bytes > 0) yield concatBlocks(held);
}

function overlap(blocks: EncodedRow[][]): boolean {
  const filled = blocks.filter((rows) => rows.length > 0);
  return filled.some((rows, i) => i > 0 && rowNumber(rows[0]!) < rowNumber(filled[i - 1]!.at(-1)!));
}
