import { createHash, hash } from 'node:crypto';
import { PreconditionError } from '#platform/errors';
import { rowNumber } from '#rows/block';
import type { Database } from '#connectors/databases/driver/database';
import { readEntry, readNote, writeNote, type Entry } from './ledger';
import { areScripted, updatesRows, type Load, type RefusedRow } from './load';
import type { Feed } from './table-writing';
import { presenceOf } from './presence';

/** The entry that a load goes on from, and any of its refused rows that are not to be tried. */
export type Start = Entry & { held?: RefusedRow[] };

/** The ids of the loads that have one digest in common, by ebatch, which is 0 where that is off. */
interface Note {
  key: string;
  ids: Record<number, string>;
}

/**
 * The loads that have put one content into one set of tables: the latest in each ebatch. A script's are also known by
 * their results, since another value of a variable, such as the time of a schedule, may give the very same rows.
 *
 * A second load goes on from the first, and either may be redriven. So it is also noted which of them last changed the
 * tables, since only that one's entry tells what they hold.
 */
export class EarlierLoads {
  private constructor(
    private readonly db: Database,
    private readonly feeds: Feed[],
    private readonly load: Load,
    private readonly notes: Note[],
  ) {}

  /** Waits for any load of the same content. Undefined for a load whose content cannot be told. */
  static async of(db: Database, load: Load, feeds: Feed[]): Promise<EarlierLoads | undefined> {
    const { content, input } = load;
    if (!content) return undefined;
    const tables = feeds.map(({ placement }) => placement.schema.name).sort();
    const digests = [content.digest, ...(areScripted(load) ? [await digestOfResults(input?.digest, feeds)] : [])];
    const notes: Note[] = [];
    for (const digest of digests) {
      const key = `content ${hash('sha256', JSON.stringify([digest, tables]))}`;
      await db.lock(key);
      notes.push({ key, ids: (await readNote<Note['ids']>(db, key)) ?? {} });
    }
    return new EarlierLoads(db, feeds, load, notes);
  }

  /**
   * The newest whose rows are still there, unless this load is a fresh one.
   * @throws PreconditionError if only some of them are, since loading would double those and not loading lose the rest.
   */
  async stillLoaded(): Promise<Start | undefined> {
    const { db, feeds, load } = this;
    const content = load.content!;
    if (content.fresh) return undefined;
    const noted = this.notes.flatMap(({ ids }) => Object.values(ids).reverse());
    for (const id of new Set([...noted, content.sameAs])) {
      const named = await readEntry(db, id);
      const entry = named && (await this.latestWith(named));
      if (!entry || entry.outcome.isScattered) continue;
      if (!feeds.every(({ placement }) => entry.tables.includes(placement.schema.name))) continue;
      const presence = await presenceOf(
        db,
        entry,
        feeds.filter(({ placement }) => !updatesRows(placement.destination)),
      );
      const isCorrected = entry.round > 0 && !haveSameInput(entry, load);
      if (presence === 'all') return isCorrected && areScripted(load) ? asFinal(entry, feeds) : entry;
      if (presence === 'some') throw partlyThere(entry);
    }
    return undefined;
  }

  /**
   * For a redrive: the load's own entry, unless another has changed the tables since.
   * @throws PreconditionError if the two have other corrections, so that neither knows the other's rows.
   */
  async goingOnFrom(own: Entry): Promise<Entry> {
    const latest = await this.latestWith(own);
    const hasSameResults = !areScripted(this.load) || haveSameInput(latest, own);
    if (hasSameResults && String(latest.delivered) === String(own.delivered)) return own;
    if (haveSameInput(latest, this.load)) return latest;
    throw new PreconditionError(
      `Run ${latest.runId} has the same input, and has loaded rows or corrections that this run does not know of. ` +
        'Nothing was loaded. Redrive that run for any rows that are still missing.',
    );
  }

  /** `changed` is the entry that the load has gone on from, unless it has only found that one's rows. */
  async add(ebatch = 0, changed?: Entry): Promise<void> {
    const { db, load } = this;
    for (const { key, ids } of this.notes) await writeNote(db, key, { ...ids, [ebatch]: load.id });
    if (changed && (await this.latestWith(changed)).id !== load.id) await writeNote(db, latestKey(changed), load.id);
  }

  private async latestWith(entry: Entry): Promise<Entry> {
    const key = latestKey(entry);
    await this.db.lock(key);
    return (await readEntry(this.db, (await readNote<string>(this.db, key)) ?? firstOf(entry))) ?? entry;
  }
}

export function firstOf({ first, id }: Entry): string {
  return first ?? id;
}

function haveSameInput({ input: one }: Entry, { input: other }: Entry | Load): boolean {
  return one?.digest === other?.digest && one?.corrections === other?.corrections;
}

function latestKey(entry: Entry): string {
  return `latest after ${firstOf(entry)}`;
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
 * A corrected row can change what a script makes of the others, as when it turns one into a duplicate. So nothing that
 * the script makes of the uncorrected input is added, and what the database has refused stays refused.
 */
async function asFinal(entry: Entry, feeds: Feed[]): Promise<Start> {
  const delivered = entry.delivered.copy();
  for (const { placement } of feeds) {
    for await (const page of placement.destination.rows?.() ?? [])
      for (const row of page) delivered.add(rowNumber(row));
  }
  const advice = `Run ${entry.runId} has corrections to this input, so redrive that one.`;
  const held = entry.outcome.rejects.map((row) => ({ ...row, message: `${row.message} ${advice}` }));
  for (const { number } of held) delivered.delete(number);
  return { ...entry, delivered, held };
}

function partlyThere({ runId, tables, ebatch }: Entry): PreconditionError {
  return new PreconditionError(
    `Run ${runId} loaded the same rows, and only some of them are still in ${tables.join(', ')}. ` +
      `${ebatch ? `Roll back batch ${ebatch}` : 'Delete those'} first, or load them all again with --fresh.`,
  );
}
