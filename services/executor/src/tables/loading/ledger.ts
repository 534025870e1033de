import { BOOKS } from '../batches/books';
import type { Database } from '../databases/database';
import type { Load, Outcome } from './load';
import { RowNumbers } from './row-numbers';

/** What a load has committed so far. It is written in the rows' own transaction, so the two always agree. */
export interface Entry {
  round: number;
  ebatch: number | undefined;
  /** The tables that have its rows. */
  tables: string[];
  /** The source rows that no later round loads again. */
  delivered: RowNumbers;
  /** Of the last round. */
  outcome: Outcome;
}

export async function readEntry(db: Database, id: string): Promise<Entry | undefined> {
  type Stored = { round: number; ebatch: number | null; tables: string; delivered: string; outcome: string };
  const [stored] = await db.query<Stored>(`SELECT * FROM ${BOOKS.loads} WHERE id = $1`, [id]);
  return (
    stored && {
      round: stored.round,
      ebatch: stored.ebatch ?? undefined,
      tables: JSON.parse(stored.tables) as string[],
      delivered: RowNumbers.parse(stored.delivered),
      outcome: JSON.parse(stored.outcome) as Outcome,
    }
  );
}

export async function writeEntry(db: Database, { id, runId }: Load, entry: Entry): Promise<void> {
  const { round, ebatch = null, tables, delivered, outcome } = entry;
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
      JSON.stringify(outcome),
      new Date().toISOString(),
    ],
  );
}
