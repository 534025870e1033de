import { decodeRow, rowNumber, type Row, type UndecodedRow } from '#rows/block';
import { fromByteString } from '#rows/byte-strings';
import { usualKeySeed } from '#rows/key-seed';
import type { Store } from '#platform/store/store';
import { ALL_ROWS, RowSet, type RowRange } from '../datasets/row-set';
import { MarkRecord, type HistoryRef, type Mark, type Span } from './marks';

const ROWS_PER_QUERY = 100_000;

/** The marks of a range of rows, as they were when they were read. */
export class RowMarks {
  private readonly sets = new Map<Mark, RowSet>();
  private readonly bySalt = new Map<string, RowSet>();
  private readonly pins = new Map<number, string>();
  /** The messages of the rows that are FAILED_LATE. */
  readonly lateFailures = new Map<number, string>();
  private lastMarked = 0;

  constructor(private readonly range: RowRange) {}

  /** The range must consist of whole partitions. */
  static async read(store: Store, { execution, history }: HistoryRef, range: RowRange): Promise<RowMarks> {
    const marks = new RowMarks(range);
    for (let first = range.first; first <= range.last; first += ROWS_PER_QUERY) {
      const last = Math.min(range.last, first + ROWS_PER_QUERY - 1);
      const spans = await store.read(
        (db) => db.sql<Span[]>`
          SELECT mark, first_row AS "firstRow", last_row AS "lastRow", value FROM rowcall_row_marks
          WHERE execution = ${execution} AND history = ${history} AND first_row BETWEEN ${first} AND ${last}`,
      );
      for (const span of spans) marks.add(span);
    }
    return marks;
  }

  get isEmpty(): boolean {
    return this.sets.size === 0;
  }

  add({ mark, firstRow, lastRow, value }: Span): void {
    this.setIn(this.sets, mark).add(firstRow, lastRow);
    if (mark === 'RENEWED') this.setIn(this.bySalt, value).add(firstRow, lastRow);
    if (mark === 'PINNED') this.pins.set(firstRow, value);
    if (mark === 'FAILED_LATE') for (let row = firstRow; row <= lastRow; row++) this.lateFailures.set(row, value);
    this.lastMarked = Math.min(this.range.last, Math.max(this.lastMarked, lastRow));
  }

  has(mark: Mark, row: number): boolean {
    return this.sets.get(mark)?.has(row) ?? false;
  }

  of(row: number): Mark[] {
    return [...this.sets.keys()].filter((mark) => this.has(mark, row));
  }

  /** In order, the rows that have this mark, or any if none is named. */
  rows(mark?: Mark): number[] {
    const sets = [...this.sets].filter(([name]) => (mark ?? name) === name).map(([, set]) => set);
    const rows = [];
    for (let row = this.range.first; sets.length > 0 && row <= this.lastMarked; row++) {
      if (sets.some((set) => set.has(row))) rows.push(row);
    }
    return rows;
  }

  saltOf(row: number): string | undefined {
    for (const [salt, rows] of this.bySalt) if (rows.has(row)) return salt;
    return undefined;
  }

  pinOf(row: number): string | undefined {
    return this.pins.get(row);
  }

  keySeed(row: Row): string {
    return this.pinOf(row.number) ?? usualKeySeed(row) + (this.saltOf(row.number) ?? '');
  }

  /** See `ProcessRequest.key_seeds`. */
  unusualKeySeeds(rows: UndecodedRow[]): Record<number, string> {
    if (this.pins.size + this.bySalt.size === 0) return {};
    const unusual = rows.filter((row) => this.has('RENEWED', rowNumber(row)) || this.pins.has(rowNumber(row)));
    return Object.fromEntries(
      unusual
        .map(fromByteString)
        .map(decodeRow)
        .map((row) => [row.number, this.keySeed(row)]),
    );
  }

  private setIn<Key>(sets: Map<Key, RowSet>, key: Key): RowSet {
    if (!sets.has(key)) sets.set(key, new RowSet(this.range));
    return sets.get(key)!;
  }
}

/** `RowMarks.lateFailures` of all rows, without reading the other marks, of which there may be several for each row. */
export async function readLateFailures(store: Store, history: HistoryRef): Promise<Map<number, string>> {
  const marks = new RowMarks(ALL_ROWS);
  for (const span of await store.read((db) => db.findBy(MarkRecord, { ...history, mark: 'FAILED_LATE' })))
    marks.add(span);
  return marks.lateFailures;
}
