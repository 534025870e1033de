import { hash } from 'node:crypto';
import type { LoadContent } from '#contracts/executor';
import { PreconditionError } from '#platform/errors';
import type { Database } from '#connectors/databases/driver/database';
import { readEntry, type Entry } from './ledger';
import { updatesRows, type Load } from './load';
import type { Feed } from './table-writing';
import { presenceOf } from './presence';

/**
 * The loads that have put one content into one set of tables: the latest in each ebatch.
 *
 * They are noted in a row of `rowcall_loads` that belongs to no ebatch, because a role that loads need not have the
 * right to create another table.
 */
export class EarlierLoads {
  private constructor(
    private readonly db: Database,
    private readonly feeds: Feed[],
    private readonly content: LoadContent,
    private readonly key: string,
    /** Their ids by ebatch, which is 0 where that is off. */
    private readonly ids: Record<number, string>,
  ) {}

  /** Waits for any load of the same content. Undefined for a load whose content cannot be told. */
  static async of(db: Database, { content }: Load, feeds: Feed[]): Promise<EarlierLoads | undefined> {
    if (!content) return undefined;
    const tables = feeds.map(({ placement }) => placement.schema.name).sort();
    const key = `content ${hash('sha256', JSON.stringify([content.digest, tables]))}`;
    await db.lock(key);
    const [noted] = await db.ledger.loads('id', key);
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
      const presence = await presenceOf(
        db,
        entry,
        feeds.filter(({ placement }) => !updatesRows(placement.destination)),
      );
      if (presence === 'all') return entry;
      if (presence === 'some') throw partlyThere(entry);
    }
    return undefined;
  }

  add(id: string, ebatch = 0): Promise<void> {
    const outcome = JSON.stringify({ ...this.ids, [ebatch]: id });
    return this.db.ledger.saveLoad({
      id: this.key,
      runId: '',
      round: 0,
      ebatch: undefined,
      tables: [],
      delivered: '',
      outcome,
    });
  }
}

function partlyThere({ runId, tables, ebatch }: Entry): PreconditionError {
  return new PreconditionError(
    `Run ${runId} loaded the same rows, and only some of them are still in ${tables.join(', ')}. ` +
      `${ebatch ? `Roll back batch ${ebatch}` : 'Delete those'} first, or load them all again with --fresh.`,
  );
}
