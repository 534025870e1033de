import { PreconditionError } from '#platform/errors';
import { decodeRow, rowNumber } from '#rows/block';
import { ValueError } from '#rows/values/value-error';
import { RowSet } from '../../datasets/row-set';
import {
  quote,
  quoteAll,
  type Database,
  type ForeignKey,
  type TableColumn,
} from '#connectors/databases/driver/database';
import { changedRows } from './changed-rows';
import type { Load } from './load';
import type { Feed } from './table-writing';
import type { Placement } from './placement';

/** Temporary tables, for the rows that were loaded and those that are to be. */
const [OLD, NEW] = ['rowcall_old', 'rowcall_new'];

/**
 * A script that is run again may give other results for rows that are loaded already, such as another total. This
 * removes those from the tables. Nothing marks them there, so they are found by their key or their values.
 */
export class TakeBack {
  /** How many rows have left the tables. */
  removed = 0;

  constructor(
    private readonly db: Database,
    private readonly load: Load,
    private readonly ebatch: number | undefined,
  ) {}

  /**
   * Returns the source rows that stay delivered.
   * @param loaded the feeds of the results that were loaded, parents first.
   * @throws PreconditionError if a row cannot be found, or something else depends on it.
   */
  async run(loaded: Feed[], now: Feed[], delivered: RowSet): Promise<RowSet> {
    const { db, load } = this;
    const successor = ({ placement }: Feed) =>
      now.find((it) => it.placement.destination.where === placement.destination.where);
    const kept = delivered.copy();
    let hasChanges = false;
    for (const feed of loaded) {
      const current = successor(feed)?.placement.destination ?? { fields: [] };
      for await (const number of changedRows(feed.placement.destination, current, delivered, load.lastRow)) {
        kept.delete(number);
        hasChanges = true;
      }
    }
    if (!hasChanges) return delivered;

    const keys = await db.foreignKeys();
    const stays = areInterdependent(loaded, keys) ? new RowSet() : kept;
    for (const feed of loaded.toReversed()) {
      const staged = await this.stage(OLD, feed, (number) => delivered.has(number) && !stays.has(number));
      if (feed.placement.destination.onConflict === 'UPDATE') await this.requireOverwritten(feed, successor(feed));
      else if (staged > 0) await this.remove(feed.placement, staged, keys);
      await db.query(`DROP TABLE ${OLD}`);
    }
    return stays;
  }

  /** Copies rows into a temporary table whose columns have the real one's types. Returns how many. */
  private async stage(
    table: string,
    { placement, convert }: Feed,
    isWanted: (number: number) => boolean,
  ): Promise<number> {
    const { db } = this;
    const columns = columnsOf(placement).map((column) => ({ ...column, notNull: false }));
    const names = quoteAll(columns.map(({ name }) => name));
    await db.query(`CREATE TEMPORARY TABLE ${table} AS SELECT ${names} FROM ${this.tableOf(placement)} WHERE false`);
    const writer = db.writer({ table, columns, onConflict: '' });
    let staged = 0;
    for await (const page of placement.destination.rows?.() ?? []) {
      const rows: unknown[] = [];
      for (const row of page.filter((it) => isWanted(rowNumber(it)))) {
        try {
          rows.push(writer.encode(convert(decodeRow(row).cells), false));
        } catch (error) {
          // The load itself rejects such a row.
          if (!(error instanceof ValueError)) throw error;
        }
      }
      if (rows.length > 0) staged += (await writer.write(rows)).rows;
    }
    return staged;
  }

  private async remove(placement: Placement, staged: number, keys: ForeignKey[]): Promise<void> {
    const { name } = placement.schema;
    const { onConflict } = placement.destination;
    const table = this.tableOf(placement);
    // A row that was skipped has its key in the table too, but under the values of another.
    const byKey = placement.key.length > 0 && onConflict !== 'SKIP';
    const doomed = await this.matching(placement, byKey ? placement.key : await this.comparable(placement));
    const found = await this.count(`${table} t WHERE ${doomed('t')}`);
    if (found < staged && onConflict !== 'SKIP') {
      throw refusal(`${staged - found} of those in table ${name} have been changed or deleted since`);
    }
    for (const { child, childColumns, parentColumns } of keys.filter(({ parent }) => parent === name)) {
      const links = childColumns
        .map((column, at) => `c.${quote(column)} = t.${quote(parentColumns[at]!)}`)
        .join(' AND ');
      const outsiders = `${this.db.dialect.quoteTable(child)} c JOIN ${table} t ON ${links} WHERE ${doomed('t')}`;
      if ((await this.count(child === name ? `${outsiders} AND NOT ${doomed('c')}` : outsiders)) > 0) {
        throw refusal(`other rows in table ${child} refer to those in ${name}`);
      }
    }
    const deleted = await this.db.query(`DELETE FROM ${table} AS t WHERE ${doomed('t')} RETURNING 1`);
    // A trigger or a policy can keep a row without an error.
    if (deleted.length < found) throw refusal(`table ${name} does not let them be deleted`);
    this.removed += found;
  }

  /** An updated row may have been there before the load, so it can be updated again but not deleted. */
  private async requireOverwritten({ placement }: Feed, successor: Feed | undefined): Promise<void> {
    const key = quoteAll(placement.key);
    if (successor) await this.stage(NEW, successor, () => true);
    const [left] = await this.db.query<object>(
      `SELECT ${key} FROM ${OLD} INTERSECT SELECT ${key} FROM ${this.tableOf(placement)}
       ${successor ? `EXCEPT SELECT ${key} FROM ${NEW}` : ''} LIMIT 1`,
    );
    if (successor) await this.db.query(`DROP TABLE ${NEW}`);
    if (!left) return;
    throw new PreconditionError(
      `The script no longer gives the row ${JSON.stringify(left)}, which it has put into table ${placement.schema.name}. ` +
        'It may have been there before, so onConflict: UPDATE does not delete it. Delete it, and redrive again. Nothing was loaded.',
    );
  }

  /** A condition on the table under an alias, which holds for as many of its equal rows as are staged. */
  private async matching(placement: Placement, columns: string[]): Promise<(alias: string) => string> {
    const { schema, ebatch } = placement;
    const isFilled = (name: string): boolean => schema.columns.some((it) => it.name === name && it.notNull);
    const identity = schema.uniqueKeys.find((key) => key.every(isFilled)) ?? this.db.dialect.rowId;
    // Not every type can be compared, but its text can. A blank has been loaded both as NULL and as empty text.
    const texts = [...columns.map((name) => `coalesce(CAST(${quote(name)} AS text), '')`), "CAST('' AS text)"];
    const named = texts.map((text, at) => `${text} AS v${at}`).join(', ');
    const values = texts.map((_, at) => `v${at}`).join(', ');
    const ids = identity.map((_, at) => `id${at}`).join(', ');
    const candidates = `SELECT ${identity.map((name, at) => `${quote(name)} AS id${at}`).join(', ')}, ${named}
      FROM ${this.tableOf(placement)} ${ebatch ? `WHERE ${quote(ebatch.name)} = ${this.ebatch}` : ''}`;
    const ranked = `SELECT ${ids}, copies, row_number() OVER (PARTITION BY ${values} ORDER BY ${ids}) AS place
      FROM (${candidates}) candidates
      JOIN (SELECT ${values}, count(*) AS copies FROM (SELECT ${named} FROM ${OLD}) texts GROUP BY ${values}) staged
      USING (${values})`;
    return (alias) =>
      `(${identity.map((name) => `${alias}.${quote(name)}`).join(', ')}) IN (SELECT ${ids} FROM (${ranked}) ranked WHERE place <= copies)`;
  }

  /** The filled columns, but for those that have got their default in place of a blank. */
  private async comparable(placement: Placement): Promise<string[]> {
    const names: string[] = [];
    for (const { name, notNull } of columnsOf(placement)) {
      if (!notNull || (await this.count(`${OLD} WHERE ${quote(name)} IS NULL`)) === 0) names.push(name);
    }
    return names;
  }

  private async count(from: string): Promise<number> {
    const [counted] = await this.db.query<{ n: number }>(`SELECT count(*) AS n FROM ${from}`);
    return counted!.n;
  }

  private tableOf({ schema }: Placement): string {
    return this.db.dialect.quoteTable(schema.name);
  }
}

/** Whether an unchanged row can depend on a changed one: it refers to it, or the two have the same key. */
function areInterdependent(feeds: Feed[], keys: ForeignKey[]): boolean {
  const tables = feeds.map(({ placement }) => placement.schema.name);
  return (
    feeds.some(({ placement }) => placement.conflictClause !== '') ||
    keys.some(({ child, parent }) => tables.includes(child) && tables.includes(parent))
  );
}

function columnsOf({ assignments }: Placement): TableColumn[] {
  return assignments.map(({ column }) => column);
}

function refusal(obstacle: string): PreconditionError {
  return new PreconditionError(
    `The script now gives other results for rows that it has loaded, but ${obstacle}. Nothing was loaded. ` +
      'Undo that and redrive again, or remove its rows and start over with --fresh.',
  );
}
