import { RowSet } from '../../datasets/row-set';
import { BOOKS } from '../ebatches/books';
import { connect, type DatabaseAddress } from '#connectors/databases/connect';
import type { Database, Owner } from '#connectors/databases/driver/database';
import type { Load, LoadedInput, Outcome } from './load';

/** What a load has committed so far. It is written in the rows' own transaction, so the two always agree. */
export interface Entry {
  runId: string;
  loadedAt: Date;
  /** Undefined in an entry that is older than this field. */
  input: LoadedInput | undefined;
  /** How many it has put into its tables, in all rounds. */
  rows: number;
  round: number;
  ebatch: number | undefined;
  /** The tables that have its rows. */
  tables: string[];
  /** The source rows that no later round loads again. */
  delivered: RowSet;
  /** Of the last round. */
  outcome: Outcome;
}

interface StoredEntry {
  run_id: string;
  round: number;
  ebatch: number | null;
  tables: string;
  delivered: string;
  /** JSON, which also holds the parts of an entry that have no column. */
  outcome: string;
  loaded_at: Date | string;
}

/** How many rounds of a load have been committed. An earlier owner that was about to commit no longer can. */
export async function committedRounds(address: DatabaseAddress, owner: Owner, signal: AbortSignal): Promise<number> {
  await using db = await connect(address, 'check', signal, { owner });
  if (!(await db.describe(BOOKS.loads))) return 0;
  await db.begin();
  await db.lock(`load ${owner.id}`);
  const entry = await readEntry(db, owner.id);
  return entry ? entry.round + 1 : 0;
}

export async function readEntry(db: Database, id: string): Promise<Entry | undefined> {
  const [stored] = await db.query<StoredEntry>(`SELECT * FROM ${BOOKS.loads} WHERE id = $1`, [id]);
  return stored && entryOf(stored);
}

/** Oldest first. */
export async function entriesOfBatch(db: Database, ebatch: number): Promise<Entry[]> {
  const sql = `SELECT * FROM ${BOOKS.loads} WHERE ebatch = $1 ORDER BY loaded_at`;
  return (await db.query<StoredEntry>(sql, [ebatch])).map(entryOf);
}

export function rowsOf({ tables }: { tables: { rows: number }[] }): number {
  return tables.reduce((sum, table) => sum + table.rows, 0);
}

function entryOf(stored: StoredEntry): Entry {
  const { input, rows, ...outcome } = JSON.parse(stored.outcome) as Outcome & Partial<Pick<Entry, 'input' | 'rows'>>;
  return {
    runId: stored.run_id,
    loadedAt: new Date(stored.loaded_at),
    input,
    rows: rows ?? rowsOf(outcome),
    round: stored.round,
    ebatch: stored.ebatch ?? undefined,
    tables: JSON.parse(stored.tables) as string[],
    delivered: RowSet.parse(stored.delivered),
    outcome,
  };
}

export async function writeEntry(
  db: Database,
  { id, runId, input }: Load,
  entry: Omit<Entry, 'runId' | 'loadedAt' | 'input'>,
): Promise<void> {
  const { round, ebatch = null, tables, delivered, outcome, rows } = entry;
  await db.query(`DELETE FROM ${BOOKS.loads} WHERE id = $1`, [id]);
  await db.query(
    `INSERT INTO ${BOOKS.loads} (id, run_id, round, ebatch, tables, delivered, outcome, loaded_at)
     VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
    [
      id,
      runId,
      round,
      ebatch,
      JSON.stringify(tables),
      delivered.toString(),
      JSON.stringify({ ...outcome, input, rows }),
      new Date().toISOString(),
    ],
  );
}
