import { hash } from 'node:crypto';
import type { LoadContent } from '#contracts/executor';
import { PreconditionError } from '#platform/errors';
import { BOOKS } from '../ebatches/books';
import type { Database } from '#connectors/databases/driver/database';
import { readEntry, type Entry } from './ledger';
import type { Load } from './load';
import type { Feed } from './table-writing';
import { presenceOf } from './presence';

/**
 * The loads that have put one content into one set of tables: the latest in each batch.
 *
 * They are noted in a row of `rowcall_loads` that belongs to no batch, because a role that loads need not have the
 * right to create another table.
 */
export class EarlierLoads {
  private constructor(
    private readonly db: Database,
    private readonly feeds: Feed[],
    private readonly content: LoadContent,
    private readonly key: string,
    /** Their ids by batch, which is 0 with batches off. */
    private readonly ids: Record<number, string>,
  ) {}

  /** Waits for any load of the same content. Undefined for a load whose content cannot be told. */
  static async of(db: Database, { content }: Load, feeds: Feed[]): Promise<EarlierLoads | undefined> {
    if (!content) return undefined;
    const tables = feeds.map(({ placement }) => placement.schema.name).sort();
    const key = `content ${hash('sha256', JSON.stringify([content.digest, tables]))}`;
    await db.lock(key);
    const [noted] = await db.query<{ outcome: string }>(`SELECT outcome FROM ${BOOKS.loads} WHERE id = $1`, [key]);
    return new EarlierLoads(db, feeds, content, key, JSON.parse(noted?.outcome ?? '{}') as Record<number, string>);
  }

  /**
   * The newest whose rows are still there, unless this load is a fresh one.
   * @throws PreconditionError if only some of them are, since loading would double those and not loading lose the rest.
   */
  async stillLoaded(): Promise<Entry | undefined> {
    const { db, feeds, content } = this;
    if (content.fresh) return undefined;
    for (const id of new Set([...Object.values(this.ids).reverse(), content.sameAs])) {
      const entry = await readEntry(db, id);
      if (!entry || !feeds.every(({ placement }) => entry.tables.includes(placement.schema.name))) continue;
      const presence = await presenceOf(db, entry, feeds);
      if (presence === 'all') return entry;
      if (presence === 'some') throw partlyThere(entry);
    }
    return undefined;
  }

  async add(id: string, ebatch = 0): Promise<void> {
    await this.db.query(`DELETE FROM ${BOOKS.loads} WHERE id = $1`, [this.key]);
    await this.db.query(
      `INSERT INTO ${BOOKS.loads} (id, run_id, round, tables, delivered, outcome, loaded_at)
       VALUES ($1, '', 0, '[]', '', $2, $3)`,
      [this.key, JSON.stringify({ ...this.ids, [ebatch]: id }), new Date().toISOString()],
    );
  }
}

function partlyThere({ runId, tables, ebatch }: Entry): PreconditionError {
  return new PreconditionError(
    `Run ${runId} loaded the same rows, and only some of them are still in ${tables.join(', ')}. ` +
      `${ebatch ? `Roll back batch ${ebatch}` : 'Delete those'} first, or load them all again with --fresh.`,
  );
}
