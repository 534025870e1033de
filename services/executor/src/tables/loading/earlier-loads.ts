import { createHash, hash } from 'node:crypto';
import type { LoadContent } from '#contracts/executor';
import { PreconditionError } from '#platform/errors';
import { rowNumber } from '#rows/block';
import type { Database } from '#connectors/databases/driver/database';
import { readEntry, type Entry } from './ledger';
import { updatesRows, type Load } from './load';
import type { Feed } from './table-writing';
import { presenceOf } from './presence';

/** The ids of the loads that have one digest in common, by ebatch, which is 0 where that is off. */
interface Note {
  key: string;
  ids: Record<number, string>;
}

/**
 * The loads that have put one content into one set of tables: the latest in each ebatch. A script's are also known by
 * their results, since another value of a variable, such as the time of a schedule, may give the very same rows.
 *
 * They are noted in rows of `rowcall_loads` that belong to no ebatch, because a role that loads need not have the
 * right to create another table.
 */
export class EarlierLoads {
  private constructor(
    private readonly db: Database,
    private readonly feeds: Feed[],
    private readonly content: LoadContent,
    private readonly notes: Note[],
  ) {}

  /** Waits for any load of the same content. Undefined for a load whose content cannot be told. */
  static async of(db: Database, { content, input }: Load, feeds: Feed[]): Promise<EarlierLoads | undefined> {
    if (!content) return undefined;
    const tables = feeds.map(({ placement }) => placement.schema.name).sort();
    const digests = [content.digest, ...(areScripted(feeds) ? [await digestOfResults(input?.digest, feeds)] : [])];
    const notes: Note[] = [];
    for (const digest of digests) {
      const key = `content ${hash('sha256', JSON.stringify([digest, tables]))}`;
      await db.lock(key);
      const [noted] = await db.ledger.loads('id', key);
      notes.push({ key, ids: JSON.parse(noted?.outcome ?? '{}') as Note['ids'] });
    }
    return new EarlierLoads(db, feeds, content, notes);
  }

  /**
   * The newest whose rows are still there, unless this load is a fresh one.
   * @throws PreconditionError if only some of them are, since loading would double those and not loading lose the rest.
   */
  async stillLoaded(): Promise<Entry | undefined> {
    const { db, feeds, content } = this;
    if (content.fresh) return undefined;
    const noted = this.notes.flatMap(({ ids }) => Object.values(ids).reverse());
    for (const id of new Set([...noted, content.sameAs])) {
      const entry = await readEntry(db, id);
      if (!entry || !feeds.every(({ placement }) => entry.tables.includes(placement.schema.name))) continue;
      const presence = await presenceOf(
        db,
        entry,
        feeds.filter(({ placement }) => !updatesRows(placement.destination)),
      );
      if (presence === 'all') return entry.round > 0 && areScripted(feeds) ? asFinal(entry, feeds) : entry;
      if (presence === 'some') throw partlyThere(entry);
    }
    return undefined;
  }

  async add(id: string, ebatch = 0): Promise<void> {
    const nothingLoaded = { runId: '', round: 0, ebatch: undefined, tables: [], delivered: '' };
    for (const { key, ids } of this.notes) {
      await this.db.ledger.saveLoad({ id: key, ...nothingLoaded, outcome: JSON.stringify({ ...ids, [ebatch]: id }) });
    }
  }
}

/** A load that has a content copies its rows, and then has a mapping, or else has them from a script. */
function areScripted(feeds: Feed[]): boolean {
  return feeds.every(({ placement }) => !placement.destination.mapping);
}

async function digestOfResults(inputDigest: string | undefined, feeds: Feed[]): Promise<string> {
  const digest = createHash('sha256').update(inputDigest ?? '');
  for (const { placement } of feeds) {
    const { table, fields, rows } = placement.destination;
    digest.update(JSON.stringify([table, fields]));
    for await (const page of rows?.() ?? []) digest.update(page.join(''));
  }
  return digest.digest('hex');
}

/**
 * A corrected row can change what a script makes of the others, as when it turns one into a duplicate. So a load that
 * was redriven lacks only the rows that the database refused, whatever the script makes of the uncorrected input.
 */
async function asFinal(entry: Entry, feeds: Feed[]): Promise<Entry> {
  const delivered = entry.delivered.copy();
  for (const { placement } of feeds) {
    for await (const page of placement.destination.rows?.() ?? [])
      for (const row of page) delivered.add(rowNumber(row));
  }
  for (const { number } of entry.outcome.rejects) delivered.delete(number);
  return { ...entry, delivered };
}

function partlyThere({ runId, tables, ebatch }: Entry): PreconditionError {
  return new PreconditionError(
    `Run ${runId} loaded the same rows, and only some of them are still in ${tables.join(', ')}. ` +
      `${ebatch ? `Roll back batch ${ebatch}` : 'Delete those'} first, or load them all again with --fresh.`,
  );
}
