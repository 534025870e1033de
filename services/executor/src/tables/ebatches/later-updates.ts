import type { Batch } from '#contracts/load';
import type { Database } from '#connectors/databases/driver/database';
import type { TableSchema } from '#connectors/databases/driver/tables';
import { stampOf } from '../loading/ebatch';
import { entryOf } from '../loading/ledger';

/** The other ebatches that have updated rows which this one added to these tables, newest first. */
export async function laterUpdates(db: Database, batch: Batch, tables: TableSchema[]): Promise<number[]> {
  const found = [];
  for (const later of tables.length > 0 ? await db.ledger.ebatchesSince(batch) : []) {
    // A role that only adds rows need not have the right to read the undo log.
    const loads = (await db.ledger.loads('ebatch', later)).map(entryOf);
    const updated = loads.flatMap((load) => (load.updates?.rows ? load.tables : []));
    const shared = tables.filter(({ name }) => updated.includes(name));
    if (shared.length > 0 && (await hasUpdated(db, later, batch.ebatch, shared))) found.push(later);
  }
  return found;
}

async function hasUpdated(db: Database, later: number, ebatch: number, tables: TableSchema[]): Promise<boolean> {
  for (const { step, table: name, key: names } of (await db.ledger.exists('undo'))
    ? await db.ledger.undo.stepsOf(later)
    : []) {
    const table = tables.find((it) => it.name === name);
    const key = names.flatMap((column) => table?.columns.find((it) => it.name === column) ?? []);
    if (!table || key.length < names.length) continue;
    if (await db.hasUpdated({ step, table, key }, stampOf(table, ebatch)!)) return true;
  }
  return false;
}
