import { PreconditionError } from '#platform/errors';
import { decodeRow, rowNumber, type EncodedRow } from '#rows/block';
import { RowSet } from '../../datasets/row-set';
import type { Database } from '#connectors/databases/driver/database';
import type { StagedRows } from '#connectors/databases/driver/staged-rows';
import { BLANK, type ForeignKey } from '#connectors/databases/driver/tables';
import { changedRows } from './changed-rows';
import { atEarlierPlaces, atPresentPlaces } from './moved-rows';
import { stampOf } from './ebatch';
import { unlessUnfit } from './row-converter';
import { updatesRows, type Load } from './load';
import type { Feed } from './table-writing';
import type { Placement } from './placement';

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
    const { moved, lastRow } = this.load;
    const stays = await this.removeChanged(loaded, now, delivered);
    return moved ? atPresentPlaces(stays, moved, lastRow) : stays;
  }

  /** It goes by the numbers that the rows had when they were loaded. */
  private async removeChanged(loaded: Feed[], now: Feed[], delivered: RowSet): Promise<RowSet> {
    const { db, load } = this;
    const lastRow = load.moved?.earlierTotal ?? load.lastRow;
    const successor = ({ placement }: Feed) =>
      now.find((it) => it.placement.destination.where === placement.destination.where);
    const kept = delivered.copy();
    let hasChanges = false;
    for (const feed of loaded) {
      const present = successor(feed)?.placement.destination ?? { fields: [] };
      const current = load.moved ? atEarlierPlaces(present, load.moved, load.lastRow) : present;
      for await (const number of changedRows(feed.placement.destination, current, delivered, lastRow)) {
        kept.delete(number);
        hasChanges = true;
      }
    }
    if (!hasChanges) return delivered;

    const keys = await db.foreignKeys();
    const stays = areInterdependent(loaded, keys) ? new RowSet() : kept;
    for (const feed of loaded.toReversed()) {
      const { staged, count } = await this.stage('rowcall_old', feed, (row) => delivered.has(row) && !stays.has(row));
      if (updatesRows(feed.placement.destination)) await this.requireOverwritten(feed, staged, successor(feed));
      else if (count > 0) await this.remove(feed.placement, staged, count, keys);
      await staged.drop();
    }
    return stays;
  }

  private async stage(name: string, { placement, convert }: Feed, isWanted: (number: number) => boolean) {
    // An update's values start with its key, which is all that its rows are compared by.
    const columns = placement.destination.update ? placement.asUpdate(undefined).key : placement.filled;
    const [staged, writer] = await this.db.stage(name, placement.schema, columns);
    const valuesOf = (row: EncodedRow) =>
      convert(decodeRow(row).cells)
        .slice(0, columns.length)
        .map((value) => (value === BLANK ? null : value));
    let count = 0;
    for await (const page of placement.destination.rows?.() ?? []) {
      const rows = page
        .filter((row) => isWanted(rowNumber(row)))
        .map((row) => unlessUnfit(() => writer.encode(valuesOf(row), false)))
        .filter((row) => row !== undefined);
      if (rows.length > 0) count += (await writer.write(rows)).rows;
    }
    return { staged, count };
  }

  private async remove(placement: Placement, staged: StagedRows, count: number, keys: ForeignKey[]): Promise<void> {
    const { schema, key, destination } = placement;
    // A row that was skipped has its key in the table too, but under the values of another.
    const skips = destination.onConflict === 'SKIP';
    const columns = key.length > 0 && !skips ? key : await comparable(placement, staged);
    const matches = staged.matches(columns, stampOf(schema, this.ebatch));
    const found = await matches.count();
    if (found < count && !skips) {
      throw refusal(`${count - found} of those in table ${schema.name} have been changed or deleted since`);
    }
    for (const link of keys.filter(({ parent }) => parent === schema.name)) {
      if (await matches.areReferredTo(link))
        throw refusal(`other rows in table ${link.child} refer to those in ${schema.name}`);
    }
    if ((await matches.delete()) < found) throw refusal(`table ${schema.name} does not let them be deleted`);
    this.removed += found;
  }

  /** An updated row may have been there before the load, so it can be updated again but not deleted. */
  private async requireOverwritten({ placement }: Feed, old: StagedRows, successor: Feed | undefined): Promise<void> {
    const now = successor && (await this.stage('rowcall_new', successor, () => true)).staged;
    const left = await old.keyMissingFrom(now, placement.key);
    await now?.drop();
    if (!left) return;
    if (placement.destination.update)
      throw refusal(`it no longer gives the row ${JSON.stringify(left)}, which it has updated`);
    throw new PreconditionError(
      `The script no longer gives the row ${JSON.stringify(left)}, which it has put into table ${placement.schema.name}. ` +
        'It may have been there before, so onConflict: UPDATE does not delete it. Delete it, and redrive again. Nothing was loaded.',
    );
  }
}

/** The filled columns, but for those that have got their default in place of a blank. */
async function comparable({ filled }: Placement, staged: StagedRows): Promise<string[]> {
  const names: string[] = [];
  for (const { name, notNull } of filled) if (!notNull || !(await staged.hasNull(name))) names.push(name);
  return names;
}

/** Whether an unchanged row can depend on a changed one: it refers to it, or the two have the same key. */
function areInterdependent(feeds: Feed[], keys: ForeignKey[]): boolean {
  const tables = feeds.map(({ placement }) => placement.schema.name);
  return (
    feeds.some(({ placement }) => placement.onConflict) ||
    keys.some(({ child, parent }) => tables.includes(child) && tables.includes(parent))
  );
}

function refusal(obstacle: string): PreconditionError {
  return new PreconditionError(
    `The script now gives other results for rows that it has loaded, but ${obstacle}. Nothing was loaded. ` +
      'Undo that and redrive again, or remove its rows and start over with --fresh.',
  );
}
