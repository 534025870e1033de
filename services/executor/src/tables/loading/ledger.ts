import { RowSet } from '../../datasets/row-set';
import { BOOKS } from '../batches/books';
import { connect, type DatabaseAddress } from '../databases/connect';
import type { Database, Owner } from '../databases/database';
import type { Load, Outcome } from './load';

/** What a load has committed so far. It is written in the rows' own transaction, so the two always agree. */
export interface Entry {
  round: number;
  ebatch: number | undefined;
  /** The tables that have its rows. */
  tables: string[];
  /** The source rows that no later round loads again. */
  delivered: RowSet;
  /** Of the last round. */
  outcome: Outcome;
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
  type Stored = { round: number; ebatch: number | null; tables: string; delivered: string; outcome: string };
  const [stored] = await db.query<Stored>(`SELECT * FROM ${BOOKS.loads} WHERE id = $1`, [id]);
  return (
    stored && {
      round: stored.round,
      ebatch: stored.ebatch ?? undefined,
      tables: JSON.parse(stored.tables) as string[],
      delivered: RowSet.parse(stored.delivered),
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
