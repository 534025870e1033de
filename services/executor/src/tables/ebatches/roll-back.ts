import type { Batch as EbatchRecord, RollbackRequest, RollbackResponse } from '#contracts/load';
import { InvalidError, NotFoundError, PreconditionError } from '#platform/errors';
import { connect, type DatabaseAddress } from '#connectors/databases/connect';
import type { Database } from '#connectors/databases/driver/database';
import type { LoadedRows } from '#connectors/databases/driver/loaded-rows';
import { parentsFirst } from '#connectors/databases/parents-first';
import { stampOf } from '../loading/ebatch';
import { entryOf, rowsOf, type Entry } from '../loading/ledger';

/**
 * Removes an ebatch's rows from all its tables, in one transaction. A dry run checks and counts.
 * @throws NotFoundError if there is no such ebatch, and PreconditionError if a row cannot go or the count is not that expected.
 */
export async function rollBack(
  address: DatabaseAddress,
  { ebatch, dryRun, expectedRows }: Omit<RollbackRequest, 'database'>,
  signal: AbortSignal,
): Promise<Omit<RollbackResponse, 'loads'> & { loads: Entry[] }> {
  await using db = await connect(address, 'write', signal);
  await db.begin();
  // A load holds this lock until it commits, so its rows are either all seen here or go to another ebatch.
  if (await db.ledger.exists()) await db.ledger.rowsOf(ebatch, { lock: true });
  const [record] = ebatch ? await db.ledger.ebatches({ ebatch }) : [];
  if (!record) throw new NotFoundError(`There is no batch ${ebatch} in this database.`);
  const loads = (await db.ledger.loads('ebatch', ebatch)).map(entryOf);
  if (record.rollbackDate) return { batch: record, loads, tables: [], alreadyRolledBack: true };

  const removal = new Removal(db, record);
  const tables = await removal.check(expectedRows);
  if (!dryRun) {
    for (const { table, missing } of tables) if (!missing) await removal.remove(table);
    record.rollbackDate = new Date();
    await db.ledger.markRolledBack(ebatch, record.rollbackDate);
    await db.commit();
  }
  return { batch: record, loads, tables, alreadyRolledBack: false };
}

class Removal {
  /** For each of the ebatch's tables that exists. */
  private readonly stamped = new Map<string, LoadedRows>();

  constructor(
    private readonly db: Database,
    private readonly record: EbatchRecord,
  ) {}

  async check(expectedRows: number | undefined): Promise<RollbackResponse['tables']> {
    const { db, record, stamped } = this;
    for (const table of record.tables) {
      const schema = await db.describe(table);
      if (!schema) continue;
      const stamp = stampOf(schema, record.ebatch);
      if (!stamp) throw this.refusal(`table ${table} has no ebatch column`);
      stamped.set(table, db.loadedRows(table, stamp));
    }

    const keys = (await db.foreignKeys()).filter(({ parent }) => stamped.has(parent));
    const tables: RollbackResponse['tables'] = [];
    for (const table of parentsFirst(record.tables, (name) => name, keys).reverse()) {
      // Locked, a row cannot gain a child between the check below and its removal.
      const lock = keys.some(({ parent }) => parent === table);
      tables.push({ table, rows: (await stamped.get(table)?.count({ lock })) ?? 0, missing: !stamped.has(table) });
    }
    const found = rowsOf({ tables });
    if (expectedRows !== undefined && found !== expectedRows) {
      throw this.refusal(`it has ${found} rows, not the ${expectedRows} that were confirmed`);
    }
    if (found > record.rows) {
      throw this.refusal(`it loaded ${record.rows} rows, but ${found} have its number in ${record.tables.join(', ')}`);
    }
    // Whatever a key does on delete, a row from outside the ebatch would block the rollback, go with it or change.
    for (const key of keys) {
      if (!(await stamped.get(key.parent)!.areReferredTo(key, stamped.get(key.child)))) continue;
      throw this.refusal(`table ${key.child} has rows from outside the batch that refer to its rows in ${key.parent}`);
    }
    return tables;
  }

  async remove(table: string): Promise<void> {
    const rows = this.stamped.get(table)!;
    try {
      await rows.delete();
    } catch (error) {
      if (!(error instanceof InvalidError)) throw error;
      throw this.refusal(`its rows cannot be deleted from table ${table} (${error.message.replace(/\.$/, '')})`);
    }
    if ((await rows.count()) > 0) throw this.refusal(`table ${table} keeps some of its rows`);
  }

  private refusal(reason: string): PreconditionError {
    return new PreconditionError(`Batch ${this.record.ebatch} cannot be rolled back: ${reason}. Nothing was changed.`);
  }
}
