import { hash } from 'node:crypto';
import { PreconditionError } from '#platform/errors';
import { BOOKS } from '../batches/books';
import type { Database } from '../databases/database';
import { readEntry, type Entry } from './ledger';
import type { Load } from './load';
import type { Feed } from './pass';
import { presenceOf } from './presence';

/**
 * The latest load of the same content into the same tables, if its rows are still there. Two such loads take turns.
 * @throws PreconditionError if only some of them are, since loading would double those and not loading lose the rest.
 */
export async function findEarlierLoad(db: Database, load: Load, feeds: Feed[]): Promise<Entry | undefined> {
  const { content } = load;
  if (!content) return undefined;
  const key = keyOf(content.digest, feeds);
  await db.lock(key);
  if (content.fresh) return undefined;
  const [noted] = await db.query<{ outcome: string }>(`SELECT outcome FROM ${BOOKS.loads} WHERE id = $1`, [key]);
  const id = noted?.outcome ?? content.sameAs;
  const earlier = id ? await readEntry(db, id) : undefined;
  if (!earlier || !feeds.every(({ placement }) => earlier.tables.includes(placement.schema.name))) return undefined;

  const presence = await presenceOf(db, earlier, feeds);
  if (presence !== 'some') return presence === 'all' ? earlier : undefined;
  throw new PreconditionError(
    `Run ${earlier.runId} loaded the same rows, and only some of them are still in ${earlier.tables.join(', ')}. ` +
      `${earlier.ebatch ? `Roll back batch ${earlier.ebatch}` : 'Delete those'} first, or load them all again with --fresh.`,
  );
}

/**
 * Lets the next load of this content find this one. The note is a row among the loads, in no batch and with the load's
 * id for its outcome, because a role that loads need not have the right to create a table for it.
 */
export async function noteContent(db: Database, { id, content }: Load, feeds: Feed[]): Promise<void> {
  if (!content) return;
  const key = keyOf(content.digest, feeds);
  await db.query(`DELETE FROM ${BOOKS.loads} WHERE id = $1`, [key]);
  await db.query(
    `INSERT INTO ${BOOKS.loads} (id, run_id, round, tables, delivered, outcome, loaded_at)
     VALUES ($1, '', 0, '[]', '', $2, $3)`,
    [key, id, new Date().toISOString()],
  );
}

function keyOf(digest: string, feeds: Feed[]): string {
  const tables = feeds.map(({ placement }) => placement.schema.name).sort();
  return `content ${hash('sha256', JSON.stringify([digest, tables]))}`;
}
