import { InvalidError } from '#platform/errors';
import { connect } from '#connectors/databases/connect';
import type { Database } from '#connectors/databases/driver/database';
import { requireLoaded } from './ebatch';
import { readEntry } from './ledger';
import type { Conventions, Destination, Load } from './load';
import { designTable } from './new-table';
import { Placement } from './placement';
import { rowConverter } from './row-converter';
import { fillersOf } from './fillers';
import { surveyValues } from './survey-values';

/**
 * Finds what would stop a load, and changes nothing. Fields and rows are checked as far as they are known.
 * Returns the conventions of each destination whose rows were given.
 *
 * @throws InvalidError if the job does not fit the database, UnavailableError if that is out of reach, and
 * PreconditionError if this is a redrive of an ebatch that was rolled back.
 */
export async function checkLoad(load: Load, signal: AbortSignal): Promise<(Conventions | undefined)[]> {
  checkSettings(load);
  await using db = await connect(load.address, 'check', signal);
  const entry = (await db.ledger.exists()) ? await readEntry(db, load.id) : undefined;
  if (entry?.ebatch && entry.round < load.round) await requireLoaded(db, entry.ebatch, { lock: false });

  const found: (Conventions | undefined)[] = [];
  for (const destination of load.destinations) {
    const { placement } = await place(db, load, destination);
    const conventions = placement && (await surveyValues(load, placement));
    if (placement && conventions) rowConverter(load, placement, conventions);
    found.push(destination.rows && conventions);
  }
  return found;
}

export function checkSettings({ destinations, ebatch }: Pick<Load, 'destinations' | 'ebatch'>): void {
  for (const { where, table, key, onConflict } of destinations) {
    if (table === '' || table.includes('\0') || /(^|\.)rowcall_/i.test(table)) {
      throw new InvalidError(`${where}.table needs a name, and those that start with rowcall_ are taken.`);
    }
    if ((onConflict === 'SKIP' || onConflict === 'UPDATE') && key.length === 0) {
      throw new InvalidError(`${where}.onConflict needs ${where}.key, the columns that tell one row from another.`);
    }
    if (onConflict === 'UPDATE' && ebatch) {
      throw new InvalidError(
        `${where}.onConflict: UPDATE needs ebatch off, since a rollback could not restore the old values. ` +
          'Set ebatch: {eddFile: ""}.',
      );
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
  if (!existing && !hasFields) return { isNew: true };
  const fillers = hasFields ? fillersOf(destination, load.address.variables) : [];
  const schema = existing ?? (await designTable(load, destination, fillers, db.dialect));
  return { placement: new Placement(load, destination, schema, fillers, db), isNew: !existing };
}
