import type { Batch } from '#contracts/load';
import type { Database } from '#connectors/databases/driver/database';
import { entryOf } from '../loading/ledger';

/**
 * The other ebatches that have since passed over rows of these tables as being there already, newest first. Which rows
 * those were is not recorded, so any of them may be this one's.
 */
export async function laterSkips(db: Database, batch: Batch, tables: string[]): Promise<number[]> {
  const found = [];
  for (const later of tables.length > 0 ? await db.ledger.ebatchesSince(batch) : []) {
    const loads = (await db.ledger.loads('ebatch', later)).map(entryOf);
    if (loads.some(({ skippedIn }) => skippedIn.some((table) => tables.includes(table)))) found.push(later);
  }
  return found;
}
