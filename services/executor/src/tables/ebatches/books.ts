import { PreconditionError } from '#platform/errors';
import type { Database } from '#connectors/databases/driver/database';
import type { Ebatch } from '../loading/ebatch';

/** The two tables that rowcall keeps in a user's database. */
export const BOOKS = { batches: 'rowcall_batches', loads: 'rowcall_loads' } as const;

export async function openBooks(db: Database): Promise<void> {
  // Looking first spares a role that loads the right to create.
  if (await db.describe(BOOKS.loads)) return;
  const { serial, types } = db.dialect;
  await db.ensure([
    `CREATE TABLE IF NOT EXISTS ${BOOKS.batches} (
      ebatch ${serial},
      edd_file text NOT NULL,
      edd_type text NOT NULL,
      first_load_date ${types.instant} NOT NULL,
      last_load_date ${types.instant} NOT NULL,
      row_count bigint NOT NULL DEFAULT 0,
      rollback_date ${types.instant})`,
    `CREATE TABLE IF NOT EXISTS ${BOOKS.loads} (
      id text PRIMARY KEY,
      run_id text NOT NULL,
      round integer NOT NULL,
      ebatch bigint,
      tables text NOT NULL,
      delivered text NOT NULL,
      outcome text NOT NULL,
      loaded_at ${types.instant} NOT NULL)`,
    `CREATE INDEX IF NOT EXISTS ${BOOKS.batches}_edd_file ON ${BOOKS.batches} (edd_file)`,
    `CREATE INDEX IF NOT EXISTS ${BOOKS.loads}_ebatch ON ${BOOKS.loads} (ebatch)`,
  ]);
}

/** The number for a load's rows. Loads that may share it take turns, so the second finds the batch of the first. */
export async function openBatch(db: Database, { eddFile, eddType, reuse }: Ebatch): Promise<number> {
  if (reuse) {
    await db.lock(`batch ${eddFile}`);
    const [open] = await db.query<{ ebatch: number }>(
      `SELECT ebatch FROM ${BOOKS.batches} WHERE edd_file = $1 AND rollback_date IS NULL
       ORDER BY ebatch DESC LIMIT 1 ${db.dialect.forUpdate}`,
      [eddFile],
    );
    if (open) return open.ebatch;
  }
  const [added] = await db.query<{ ebatch: number }>(
    `INSERT INTO ${BOOKS.batches} (edd_file, edd_type, first_load_date, last_load_date) VALUES ($1, $2, $3, $3)
     RETURNING ebatch`,
    [eddFile, eddType, new Date().toISOString()],
  );
  return added!.ebatch;
}

export async function countLoad(db: Database, ebatch: number, rows: number): Promise<void> {
  await db.query(`UPDATE ${BOOKS.batches} SET row_count = row_count + $2, last_load_date = $3 WHERE ebatch = $1`, [
    ebatch,
    rows,
    new Date().toISOString(),
  ]);
}

/** Refuses a redrive into a batch that was rolled back. `locking` ends the SELECT. */
export async function requireLoaded(db: Database, ebatch: number, locking: string): Promise<void> {
  const sql = `SELECT 1 FROM ${BOOKS.batches} WHERE ebatch = $1 AND rollback_date IS NULL ${locking}`;
  if ((await db.query(sql, [ebatch])).length > 0) return;
  throw new PreconditionError(
    `Batch ${ebatch} was rolled back, so going on would load only a part of this run. Run the job again with --fresh.`,
  );
}
