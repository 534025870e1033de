import type { EntityManager } from 'typeorm';
import {
  concatBlocks,
  firstRowOf,
  joinBlock,
  lastRowOf,
  rowNumber,
  splitBlock,
  splitUndecoded,
  type EncodedRow,
} from '#rows/block';
import { RowBytes } from '#rows/row-bytes';
import { insertNew } from '#platform/store/by-key';
import { summarize } from './block-summary';
import { BlockRecord, type DatasetRecord } from './records';
import type { RowRange } from './row-set';

const GATHERED_BYTES = 200 << 10;

export function inRowOrder(rows: EncodedRow[]): EncodedRow[] {
  if (rows.every((row, at) => at === 0 || rowNumber(rows[at - 1]!) < rowNumber(row))) return rows;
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

/** Inserting a block again does nothing. `output` is given for the blocks of an `output`, which get a summary. */
export function insertBlocks(
  db: EntityManager,
  dataset: string,
  blocks: BlockRows[],
  output?: Pick<DatasetRecord, 'openEnded'>,
): Promise<void> {
  const records = blocks.map((rows): BlockRecord => {
    const data = Array.isArray(rows) ? joinBlock(rows) : rows.data;
    const summary = output && summarize(splitUndecoded(data), output.openEnded);
    if (Array.isArray(rows)) return { ...blockOf(dataset, rows.map(rowNumber), data), summary };
    const { first, last } = rows;
    return { ...blockOf(dataset, [first], data), rowCount: last - first + 1, spans: [[first, last]], summary };
  });
  const filled = records.filter(({ rowCount }) => rowCount > 0);
  return insertNew(db, BlockRecord, filled);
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
 * Turns pages of blocks, in the order of their first rows, into blocks that are in order. Blocks overlap where a slow
 * row was committed after its neighbours, so rows are held back until no later block can start before them.
 */
export async function* mergeBlocks(pages: AsyncIterable<Buffer[]>): AsyncGenerator<Buffer> {
  let held: Buffer[] = [];
  for await (const page of pages) {
    let blocks = [...held, ...page];
    if (blocks.some((block, i) => i > 0 && firstRowOf(block) < lastRowOf(blocks[i - 1]!))) {
      const rows = inRowOrder(blocks.flatMap((block) => splitBlock(block)));
      const latest = firstRowOf(page.at(-1)!);
      const settled = rows.findIndex((row) => rowNumber(row) >= latest);
      blocks = [rows.slice(0, settled), rows.slice(settled)].map(joinBlock);
    }
    held = blocks.splice(-1);
    if (blocks.length > 0) yield concatBlocks(blocks);
  }
  yield* held;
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
