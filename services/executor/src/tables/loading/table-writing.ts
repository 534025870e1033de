import type { Precedent } from '#contracts/dataset';
import { setImmediate } from 'node:timers/promises';
import { oneAhead } from '#platform/one-ahead';
import { decodeRow, type Row } from '#rows/block';
import { byteStringRows, fromByteString } from '#rows/byte-strings';
import type { Cell } from '#rows/cell';
import type { Failure } from '#rows/reject';
import { Upserter } from '#connectors/databases/driver/updates';
import { ValueError } from '#rows/values/value-error';
import { RowSet } from '../../datasets/row-set';
import type { Database } from '#connectors/databases/driver/database';
import type { Value, Writer } from '#connectors/databases/driver/tables';
import type { Outcome, RefusedRow } from './load';
import { lookUp } from './look-up';
import type { Placement } from './placement';
import type { PlainRowReader } from './plain-rows';

const CHUNK_ROWS = 10_000;
const CHUNK_CHARS = 4 << 20;
const ROWS_PER_TURN = 500;

/** A destination that is ready for its rows. */
export interface Feed {
  placement: Placement;
  precedents: Precedent[];
  convert: (cells: Cell[]) => Value[];
  readPlain: PlainRowReader;
  /** Whether refused rows are tried again at the end, because the table refers to itself and a parent may come later. */
  retries: boolean;
  /** The places among its rows, from 1, of those that another load has put into the table. */
  present?: RowSet;
}

/** How many rows may be refused. A row with a number above `lastRow` may never be. */
export interface Allowance {
  rows: number;
  lastRow: number;
}

class Chunk {
  readonly rows: unknown[] = [];
  readonly numbers: number[] = [];
  readonly lines: number[] = [];
  chars = 0;

  add(row: unknown, { number, line }: Pick<Row, 'number' | 'line'>): void {
    this.rows.push(row);
    this.numbers.push(number);
    this.lines.push(line);
  }
}

/** One try at writing every row that is neither delivered nor known to be refused. */
export class TableWriting {
  readonly tables: Outcome['tables'] = [];
  /** The source rows that are in the tables, those of earlier rounds included. */
  readonly delivered: RowSet;
  /** The source lines of the rows that this round has tried to add, or has found there. */
  readonly lines = new RowSet();
  private readonly refused = new Map<number, RefusedRow>();
  /** The source rows that have become more than one row. */
  private readonly multiple = new RowSet();
  private lastRefused = 0;

  constructor(
    private readonly db: Database,
    private readonly earlier: { delivered: RowSet; rejects: RefusedRow[] },
    private readonly allowance: Allowance,
    private readonly ebatch: number | undefined,
  ) {
    this.delivered = earlier.delivered.copy();
  }

  get rejects(): RefusedRow[] {
    return [...this.earlier.rejects, ...this.refused.values()].sort((a, b) => a.number - b.number);
  }

  get isOverAllowance(): boolean {
    const { rows, lastRow } = this.allowance;
    return this.earlier.rejects.length + this.refused.size > rows || this.lastRefused > lastRow;
  }

  /** Whether a refused source row may have left some of its rows behind. */
  get hasPartialRows(): boolean {
    return [...this.refused.keys()].some((number) => this.multiple.has(number));
  }

  async run(feeds: Feed[]): Promise<void> {
    for (const feed of feeds) if (!this.isOverAllowance) await this.write(feed);
    for (const number of this.refused.keys()) this.delivered.delete(number);
  }

  private async write(feed: Feed): Promise<void> {
    const { destination } = feed.placement;
    const { delivered } = this.earlier;
    // Looking up the rows of earlier rounds notes their keys, so a row that repeated one is not let in by a redrive.
    if (destination.update && !delivered.isEmpty) await lookUp(this.db, feed, (number) => delivered.has(number));
    const writer = this.writerFor(feed);
    const counts = { table: destination.table, rows: 0, skipped: 0, updated: 0 };
    this.tables.push(counts);

    const putOff: Chunk[] = [];
    const send = async ({ rows, numbers, lines }: Chunk, mayPutOff = feed.retries): Promise<void> => {
      const later = new Chunk();
      const written = await writer.write(rows);
      counts.rows += written.rows;
      counts.updated += written.updated ?? 0;
      counts.skipped += rows.length - written.rows - written.refused.length;
      for (const { index, ...failure } of written.refused) {
        const source = { number: numbers[index]!, line: lines[index]! };
        if (mayPutOff && failure.code === 'REFUSED') later.add(rows[index], source);
        else this.refuse(source, failure, feed);
      }
      if (later.rows.length > 0) putOff.push(later);
    };
    // The next chunk is encoded while the database works on this one.
    for await (const chunk of oneAhead(this.chunks(feed, writer, counts))) {
      if (this.isOverAllowance) return;
      await send(chunk);
    }

    // A refused row may refer to a later one, so such rows are tried again until a round loads none of them.
    for (let before = -1; putOff.length > 0;) {
      const isGaining = counts.rows > before;
      before = counts.rows;
      for (const chunk of putOff.splice(0)) await send(chunk, isGaining);
    }
  }

  private writerFor({ placement }: Feed): Writer {
    const { db } = this;
    const { schema, filled, ebatch, onConflict, destination } = placement;
    const update = placement.asUpdate(this.ebatch);
    if (destination.update) return update.columns.length > 0 ? db.updater(update) : writingNothing(db.updater(update));
    const insertion = { table: schema.name, columns: ebatch ? [...filled, ebatch] : filled };
    // With no old values to keep, the database's own way of settling conflicts is the fastest.
    if (!this.ebatch || !onConflict?.overwrite.length) return db.writer({ ...insertion, onConflict });
    const places = [...update.key, ...update.columns].map((column) => filled.indexOf(column));
    return new Upserter(db.updater(update), db.writer(insertion), places);
  }

  private async *chunks(feed: Feed, writer: Writer, counts: { skipped: number }): AsyncGenerator<Chunk> {
    const excluded = new Set(this.earlier.rejects.map(({ number }) => number));
    const stamp = feed.placement.ebatch && String(this.ebatch);
    let chunk = new Chunk();
    let seen = 0;
    const { rows, blocks } = feed.placement.destination;
    const asBytes = blocks && writer.encodeBytes;
    for await (const page of asBytes ? byteStringRows(blocks()) : (rows?.() ?? [])) {
      for (const encoded of page) {
        // Yielding lets the previous chunk's statements go on while this one is encoded.
        if (++seen % ROWS_PER_TURN === 0) await setImmediate();
        const row = feed.readPlain(encoded) ?? decodeRow(asBytes ? fromByteString(encoded) : encoded);
        if (this.earlier.delivered.has(row.number) || excluded.has(row.number)) continue;
        (this.delivered.has(row.number) ? this.multiple : this.delivered).add(row.number);
        this.lines.add(row.line);
        if (feed.present?.has(seen)) {
          counts.skipped++;
          continue;
        }
        try {
          const values = 'values' in row ? row.values : feed.convert(row.cells);
          if (stamp) values.push(stamp);
          chunk.add(asBytes && 'values' in row ? asBytes(values) : writer.encode(values, 'values' in row), row);
          for (const value of values) chunk.chars += value?.length ?? 0;
        } catch (error) {
          if (!(error instanceof ValueError)) throw error;
          this.refuse(row, { code: 'BAD_VALUE', message: `${error.message}.` }, feed);
        }
        if (chunk.rows.length < CHUNK_ROWS && chunk.chars < CHUNK_CHARS) continue;
        yield chunk;
        chunk = new Chunk();
      }
      if (this.isOverAllowance) return;
    }
    if (chunk.rows.length > 0) yield chunk;
  }

  private refuse(
    { number, line }: Pick<Row, 'number' | 'line'>,
    { code, message }: Failure,
    { placement }: Feed,
  ): void {
    if (this.refused.has(number)) return;
    this.lastRefused = Math.max(this.lastRefused, number);
    this.refused.set(number, { number, line, code, message: `Table ${placement.destination.table}: ${message}` });
  }
}

/** For an update whose replies have had no fields. Its rows are still looked for. */
function writingNothing(finder: Writer): Writer {
  return {
    encode: (values, arePlain) => finder.encode(values, arePlain),
    write: async (rows) => ({ rows: 0, refused: (await finder.write(rows)).refused }),
  };
}
