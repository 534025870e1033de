import { decodeRow, rowNumber, type EncodedRow } from '#rows/block';
import { ValueError } from '#rows/values/value-error';
import { BOOKS } from '../ebatches/books';
import { ebatchColumn } from './ebatch';
import { quote, type ColumnKind, type Database, type Value } from '#connectors/databases/driver/database';
import type { Entry } from './ledger';
import type { Feed } from './table-writing';

export type Presence = 'all' | 'some' | 'none';

/** Between this many rows and twice as many are looked for. */
const SAMPLE_ROWS = 16;
const COMPARED_COLUMNS = 16;
/** The kinds whose values a table keeps as they are given, unless it rounds a fraction. */
const COMPARABLE: ColumnKind[] = ['text', 'integer', 'real', 'decimal', 'boolean', 'date', 'timestamp', 'instant'];

/**
 * How many of a load's rows its tables still have. `feeds` give the same rows again. Counts tell where its batch is
 * whole or has no other load. Otherwise a sample of the rows is looked for by their values.
 */
export async function presenceOf(db: Database, { ebatch, delivered }: Entry, feeds: Feed[]): Promise<Presence> {
  const tables = feeds.map((feed) => new LoadedTable(db, feed, ebatch));
  const batchRows = ebatch ? await rowsOfBatch(db, ebatch) : Infinity;
  let counted = 0;
  for (const table of batchRows > 0 ? tables : []) counted += await table.count();
  if (counted === 0) return 'none';
  if (counted >= batchRows) return 'all';

  let loaded = 0;
  const found: boolean[] = [];
  for (const table of tables) {
    const { rows, sample } = await table.sample((row) => delivered.has(rowNumber(row)));
    loaded += rows;
    found.push(...(await table.has(sample)));
  }
  if (loaded >= batchRows) return 'some';
  if (!found.includes(true)) return 'none';
  return found.includes(false) || counted < loaded ? 'some' : 'all';
}

/** 0 once it has been rolled back. It stays locked, so that no rollback comes between this and the commit. */
async function rowsOfBatch(db: Database, ebatch: number): Promise<number> {
  const [batch] = await db.query<{ row_count: number }>(
    `SELECT row_count FROM ${BOOKS.batches} WHERE ebatch = $1 AND rollback_date IS NULL ${db.dialect.forUpdate}`,
    [ebatch],
  );
  return batch?.row_count ?? 0;
}

/** The rows of a table that may be those of one load: its batch's, or with no batch all. */
class LoadedTable {
  private readonly from: string;

  constructor(
    private readonly db: Database,
    private readonly feed: Feed,
    ebatch: number | undefined,
  ) {
    const { schema } = feed.placement;
    const stamp = ebatch && ebatchColumn(schema);
    this.from = `${db.dialect.quoteTable(schema.name)} ${stamp ? `WHERE ${quote(stamp.name)} = ${ebatch}` : ''}`;
  }

  async count(): Promise<number> {
    return (await this.db.query<{ n: number }>(`SELECT count(*) AS n FROM ${this.from}`))[0]!.n;
  }

  /** Counts the rows that were loaded, and picks some at even distances. */
  async sample(wasLoaded: (row: EncodedRow) => boolean): Promise<{ rows: number; sample: EncodedRow[] }> {
    let sample: EncodedRow[] = [];
    let [rows, distance] = [0, 1];
    for await (const page of this.feed.placement.destination.rows?.() ?? []) {
      for (const row of page.filter(wasLoaded)) {
        if (rows++ % distance > 0 || sample.push(row) <= 2 * SAMPLE_ROWS) continue;
        sample = sample.filter((_, i) => i % 2 === 0);
        distance *= 2;
      }
    }
    return { rows, sample };
  }

  /** For each of the rows that can be looked for, whether it is there. The table is read once. */
  async has(rows: EncodedRow[]): Promise<boolean[]> {
    const values: Value[] = [];
    const tests = rows.flatMap((row) => {
      const equal = this.comparable(row).map(({ name, value }) => `${quote(name)} = $${values.push(value)}`);
      return equal.length > 0 ? `max(CASE WHEN ${equal.join(' AND ')} THEN 1 ELSE 0 END)` : [];
    });
    if (tests.length === 0) return [];
    const sql = `SELECT ${tests.map((test, i) => `${test} AS row${i}`).join(', ')} FROM ${this.from}`;
    const [found] = await this.db.query<Record<string, number | null>>(sql, values);
    return Object.values(found!).map(Boolean);
  }

  private comparable(row: EncodedRow): { name: string; value: Value }[] {
    try {
      const values = this.feed.convert(decodeRow(row).cells);
      return this.feed.placement.assignments
        .map(({ column }, i) => ({ ...column, value: values[i] ?? null }))
        .filter(({ kind, value }) => value && COMPARABLE.includes(kind) && (kind === 'text' || !value.includes('.')))
        .slice(0, COMPARED_COLUMNS);
    } catch (error) {
      // It was loaded with a correction, by a redrive.
      if (error instanceof ValueError) return [];
      throw error;
    }
  }
}
