import { InvalidError } from '#platform/errors';
import type { Clues } from '#rows/values/clues';
import { connect } from '#connectors/databases/connect';
import type { Database } from '#connectors/databases/driver/database';
import { requireLoaded } from './ebatch';
import type { LedgerUse } from '#connectors/databases/driver/ledger';
import type { Intent } from '#connectors/databases/driver/tables';
import { readEntry } from './ledger';
import { updatesRows, type Conventions, type Destination, type Load } from './load';
import { designTable } from './new-table';
import { Placement } from './placement';
import { rowConverter } from './row-converter';
import { fillersOf } from './fillers';
import { surveyValues } from './survey-values';

/**
 * Finds what would stop a load, and changes nothing. Fields and rows are checked as far as they are known.
 * Returns the conventions of each destination whose rows were given. `clues`, by field, save reading those.
 *
 * @throws InvalidError if the job does not fit the database, UnavailableError if that is out of reach, and
 * PreconditionError if this is a redrive of an ebatch that was rolled back.
 */
export async function checkLoad(load: Load, signal: AbortSignal, clues?: Clues): Promise<(Conventions | undefined)[]> {
  checkSettings(load);
  await using db = await connect(load.address, 'check', signal);
  const placements: (Placement | undefined)[] = [];
  const intents: Intent[] = [];
  for (const destination of load.destinations) {
    const { table, update } = destination;
    // A view that takes no rows is told so, before it is told that it lacks a column or an index.
    if ((await db.describe(table))?.isView) {
      await refuseObstacles(db, load, [
        { table, key: [], ...(update ? { updates: { columns: [], reads: [] } } : { inserts: [] }) },
      ]);
    }
    const { placement } = await place(db, load, destination);
    placements.push(placement);
    intents.push(placement?.intent ?? { table, key: [], inserts: [] });
  }
  await refuseObstacles(db, load, intents, ledgerUseOf(load));
  const entry = (await db.ledger.exists()) ? await readEntry(db, load.id) : undefined;
  if (entry?.ebatch && entry.round < load.round) await requireLoaded(db, entry.ebatch, { lock: false });

  const found: (Conventions | undefined)[] = [];
  for (const placement of placements) {
    const conventions = placement && (await surveyValues(load, placement, clues));
    if (placement && conventions) rowConverter(load, placement, conventions);
    found.push(placement?.destination.rows && conventions);
  }
  return found;
}

export function ledgerUseOf({ ebatch, destinations }: Load): LedgerUse {
  return { ebatches: ebatch !== undefined, undo: ebatch !== undefined && destinations.some(updatesRows) };
}

/** @throws InvalidError, with every reason at once. */
async function refuseObstacles(db: Database, load: Load, intents: Intent[], use?: LedgerUse): Promise<void> {
  const obstacles = await db.obstacles(intents, use);
  if (obstacles.length > 0) throw new InvalidError(`${load.address.where} cannot be loaded. ${obstacles.join(' ')}`);
}

export function checkSettings({ destinations }: Pick<Load, 'destinations'>): void {
  for (const { where, table, key, onConflict } of destinations) {
    if (table === '' || table.includes('\0') || /(^|\.)rowcall_/i.test(table)) {
      throw new InvalidError(`${where}.table needs a name, and those that start with rowcall_ are taken.`);
    }
    if ((onConflict === 'SKIP' || onConflict === 'UPDATE') && key.length === 0) {
      throw new InvalidError(`${where}.onConflict needs ${where}.key, the columns that tell one row from another.`);
    }
  }
}

/** Fits a destination to its table, or to the one it would get. There is no placement if it has neither a table nor fields. */
export async function place(
  db: Database,
  load: Load,
  destination: Destination,
): Promise<{ placement?: Placement; isNew: boolean }> {
  const existing = await db.describe(destination.table);
  const hasFields = destination.fields.length > 0;
  if (!existing && destination.update) {
    throw new InvalidError(`${destination.where}.table: there is no table "${destination.table}" to update.`);
  }
  if (!existing && !hasFields) return { isNew: true };
  const fillers = hasFields ? fillersOf(destination, load.address.variables) : [];
  const schema = existing ?? (await designTable(load, destination, fillers, db.dialect));
  return { placement: new Placement(load, destination, schema, fillers, db), isNew: !existing };
}
