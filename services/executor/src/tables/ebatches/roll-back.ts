import { InvalidError, NotFoundError, PreconditionError } from '#platform/errors';
import { connect, type DatabaseAddress } from '#connectors/databases/connect';
import { quote, type Database, type ForeignKey } from '#connectors/databases/driver/database';
import { parentsFirst } from '#connectors/databases/parents-first';
import { entriesOfBatch, rowsOf, type Entry } from '../loading/ledger';
import { BOOKS } from './books';
import { ebatchColumn } from '../loading/ebatch';
import { findBatches, type Batch } from './list-ebatches';

export interface RollbackResult {
  batch: Batch;
  loads: Entry[];
  /** Children first. `missing` marks a table that has been dropped or renamed. */
  tables: { table: string; rows: number; missing: boolean }[];
  alreadyRolledBack: boolean;
}

/**
 * Removes a batch's rows from all its tables, in one transaction. A dry run checks and counts.
 * @throws NotFoundError if there is no such batch, and PreconditionError if a row cannot go or the count is not that expected.
 */
export async function rollBack(
  address: DatabaseAddress,
  { ebatch, dryRun, expectedRows }: { ebatch: number; dryRun: boolean; expectedRows?: number | undefined },
  signal: AbortSignal,
): Promise<RollbackResult> {
  await using db = await connect(address, 'write', signal);
  await db.begin();
  // A load holds this row until it commits, so its rows are either all seen here or go to another batch.
  const sql = `SELECT 1 FROM ${BOOKS.batches} WHERE ebatch = $1 ${db.dialect.forUpdate}`;
  const exists = (await db.describe(BOOKS.batches)) && (await db.query(sql, [ebatch])).length > 0;
  const [batch] = exists ? await findBatches(db, { ebatch }) : [];
  if (!batch) throw new NotFoundError(`There is no batch ${ebatch} in this database.`);
  const loads = await entriesOfBatch(db, ebatch);
  if (batch.rollbackDate) return { batch, loads, tables: [], alreadyRolledBack: true };

  const removal = new Removal(db, batch);
  const tables = await removal.check(expectedRows);
  if (dryRun) return { batch, loads, tables, alreadyRolledBack: false };

  for (const { table, missing } of tables) if (!missing) await removal.remove(table);
  const rollbackDate = new Date();
  await db.query(`UPDATE ${BOOKS.batches} SET rollback_date = $2 WHERE ebatch = $1`, [
    ebatch,
    rollbackDate.toISOString(),
  ]);
  await db.query('COMMIT');
  return { batch: { ...batch, rollbackDate }, loads, tables, alreadyRolledBack: false };
}

class Removal {
  /** The ebatch column of each of the batch's tables that exists. */
  private readonly columns = new Map<string, string>();

  constructor(
    private readonly db: Database,
    private readonly batch: Batch,
  ) {}

  async check(expectedRows: number | undefined): Promise<RollbackResult['tables']> {
    const { db, batch, columns } = this;
    for (const table of batch.tables) {
      const schema = await db.describe(table);
      if (!schema) continue;
      const column = ebatchColumn(schema);
      if (!column) throw this.refusal(`table ${table} has no ebatch column`);
      columns.set(table, column.name);
    }

    const keys = (await db.foreignKeys()).filter(({ parent }) => columns.has(parent));
    const tables: RollbackResult['tables'] = [];
    for (const table of parentsFirst(batch.tables, (name) => name, keys).reverse()) {
      // Locked, a row cannot gain a child between the check below and its removal.
      const locking = keys.some(({ parent }) => parent === table) ? db.dialect.forUpdate : '';
      const missing = !columns.has(table);
      tables.push({ table, rows: missing ? 0 : await this.count(table, locking), missing });
    }
    const found = rowsOf({ tables });
    if (expectedRows !== undefined && found !== expectedRows) {
      throw this.refusal(`it has ${found} rows, not the ${expectedRows} that were confirmed`);
    }
    if (found > batch.rows) {
      throw this.refusal(`it loaded ${batch.rows} rows, but ${found} have its number in ${batch.tables.join(', ')}`);
    }
    for (const key of keys) await this.refuseOutsiders(key);
    return tables;
  }

  async remove(table: string): Promise<void> {
    try {
      await this.db.deleteWhere(table, this.columns.get(table)!, this.batch.ebatch);
    } catch (error) {
      if (!(error instanceof InvalidError)) throw error;
      throw this.refusal(`its rows cannot be deleted from table ${table} (${error.message.replace(/\.$/, '')})`);
    }
    // A trigger or a policy can keep a row without an error.
    if ((await this.count(table, '')) > 0) throw this.refusal(`table ${table} keeps some of its rows`);
  }

  /** Whatever the key does on delete, a row from outside the batch would block the rollback, go with it or change. */
  private async refuseOutsiders({ child, childColumns, parent, parentColumns }: ForeignKey): Promise<void> {
    const { dialect } = this.db;
    const links = childColumns.map((column, i) => `p.${quote(parentColumns[i]!)} = c.${quote(column)}`);
    const stamp = this.columns.get(child);
    const outsiders = await this.db.query(
      `SELECT 1 FROM ${dialect.quoteTable(parent)} p JOIN ${dialect.quoteTable(child)} c ON ${links.join(' AND ')}
       WHERE p.${quote(this.columns.get(parent)!)} = $1 ${stamp ? `AND c.${quote(stamp)} IS DISTINCT FROM $1` : ''} LIMIT 1`,
      [this.batch.ebatch],
    );
    if (outsiders.length > 0) {
      throw this.refusal(`table ${child} has rows from outside the batch that refer to its rows in ${parent}`);
    }
  }

  private async count(table: string, locking: string): Promise<number> {
    const [counted] = await this.db.query<{ n: number }>(
      `SELECT count(*) AS n FROM (SELECT 1 FROM ${this.db.dialect.quoteTable(table)}
       WHERE ${quote(this.columns.get(table)!)} = $1 ${locking}) AS stamped`,
      [this.batch.ebatch],
    );
    return counted!.n;
  }

  private refusal(reason: string): PreconditionError {
    return new PreconditionError(`Batch ${this.batch.ebatch} cannot be rolled back: ${reason}. Nothing was changed.`);
  }
}
