import { decodeRow, rowNumber, type EncodedRow } from '#rows/block';
import type { Database } from '#connectors/databases/driver/database';
import type { ColumnKind, Value } from '#connectors/databases/driver/tables';
import { stampOf } from './ebatch';
import type { Entry } from './ledger';
import { unlessUnfit } from './row-converter';
import type { Feed } from './table-writing';

export type Presence = 'all' | 'some' | 'none';

/** Between this many rows and twice as many are looked for. */
const SAMPLE_ROWS = 16;
const COMPARED_COLUMNS = 16;
/** The kinds whose values a table keeps as they are given, unless it rounds a fraction. */
const COMPARABLE: ColumnKind[] = ['text', 'integer', 'real', 'decimal', 'boolean', 'date', 'timestamp', 'instant'];

/**
 * How many of a load's rows its tables still have. `feeds` give the same rows again. Counting is enough if its ebatch
 * is complete or has no other load. Otherwise a sample of the rows is looked for by their values.
 */
export async function presenceOf(db: Database, { ebatch, delivered }: Entry, feeds: Feed[]): Promise<Presence> {
  const rowsOf = ({ placement: { schema } }: Feed) => db.loadedRows(schema.name, stampOf(schema, ebatch));
  // The lock keeps a rollback from coming between this count and the commit.
  const ebatchRows = ebatch ? ((await db.ledger.rowsOf(ebatch, { lock: true })) ?? 0) : Infinity;
  let counted = 0;
  for (const feed of ebatchRows > 0 ? feeds : []) counted += await rowsOf(feed).count();
  if (counted === 0) return 'none';
  if (counted >= ebatchRows) return 'all';

  let loaded = 0;
  const found: boolean[] = [];
  for (const feed of feeds) {
    const { rows, sample } = await sampleOf(feed, (row) => delivered.has(rowNumber(row)));
    const comparable = sample.map((row) => comparableValues(feed, row)).filter((values) => values.length > 0);
    loaded += rows;
    found.push(...(await rowsOf(feed).include(comparable)));
  }
  if (loaded >= ebatchRows) return 'some';
  if (!found.includes(true)) return 'none';
  return found.includes(false) || counted < loaded ? 'some' : 'all';
}

/** Counts the rows that were loaded, and picks some at even distances. */
async function sampleOf({ placement }: Feed, wasLoaded: (row: EncodedRow) => boolean) {
  let sample: EncodedRow[] = [];
  let [rows, distance] = [0, 1];
  for await (const page of placement.destination.rows?.() ?? []) {
    for (const row of page.filter(wasLoaded)) {
      if (rows++ % distance > 0 || sample.push(row) <= 2 * SAMPLE_ROWS) continue;
      sample = sample.filter((_, i) => i % 2 === 0);
      distance *= 2;
    }
  }
  return { rows, sample };
}

function comparableValues({ placement, convert }: Feed, row: EncodedRow): { name: string; value: Value }[] {
  // A row that cannot be converted was loaded with a correction, by a redrive.
  const values = unlessUnfit(() => convert(decodeRow(row).cells)) ?? [];
  return placement.filled
    .map((column, i) => ({ ...column, value: values[i] ?? null }))
    .filter(({ kind, value }) => value && COMPARABLE.includes(kind) && (kind === 'text' || !value.includes('.')))
    .slice(0, COMPARED_COLUMNS);
}
