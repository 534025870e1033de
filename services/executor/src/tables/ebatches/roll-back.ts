import type { RollbackRequest, RollbackResponse } from '#contracts/load';
import { InvalidError, NotFoundError, PreconditionError } from '#platform/errors';
import { connect, type DatabaseAddress } from '#connectors/databases/connect';
import type { Database } from '#connectors/databases/driver/database';
import type { LoadedRows } from '#connectors/databases/driver/loaded-rows';
import type { ForeignKey, TableSchema } from '#connectors/databases/driver/tables';
import { parentsFirst } from '#connectors/databases/parents-first';
import { stampOf } from '../loading/ebatch';
import { entryOf, rowsOf, type Entry } from '../loading/ledger';
import { laterSkips } from './later-skips';
import { laterUpdates } from './later-updates';
import { Restoration } from './restoration';

/**
 * Restores what an ebatch has updated and removes what it has inserted, in one transaction. A dry run checks and
 * counts. It restores too, since each step depends on the one before, and does not commit.
 * @throws NotFoundError if there is no such ebatch, and PreconditionError if a row cannot go or the count is not that expected.
 */
export async function rollBack(
  address: DatabaseAddress,
  { ebatch, dryRun, expectedRows, skipChanged, despiteSkips }: Omit<RollbackRequest, 'database'>,
  signal: AbortSignal,
): Promise<Omit<RollbackResponse, 'loads'> & { loads: Entry[] }> {
  await using db = await connect(address, 'write', signal);
  await db.begin();
  // A load holds this lock until it commits, so its rows are either all seen here or go to another ebatch.
  if (await db.ledger.exists()) await db.ledger.rowsOf(ebatch, { lock: true });
  const [record] = ebatch ? await db.ledger.ebatches({ ebatch }) : [];
  if (!record) throw new NotFoundError(`There is no batch ${ebatch} in this database.`);
  const loads = (await db.ledger.loads('ebatch', ebatch)).map(entryOf);
  if (record.rollbackDate) return { batch: record, loads, tables: [], skippedRows: [], alreadyRolledBack: true };

  const schemas = new Map<string, TableSchema>();
  for (const table of record.tables) {
    const schema = await db.describe(table);
    if (schema) schemas.set(table, schema);
  }
  // Restoring comes first, since an updated row may have been made to refer to an inserted one.
  const updated = loads.reduce((sum, { updates }) => sum + (updates?.rows ?? 0), 0);
  const restoration = new Restoration(db, (reason) => refusal(ebatch, reason));
  if (updated > 0) await restoration.run(ebatch, schemas, updated);
  if (restoration.skipped > 0 && !skipChanged) throw changedSince(ebatch, restoration);

  const inserted = new Set(loads.flatMap(({ tables, updates }) => tables.filter((it) => !updates?.only.includes(it))));
  const grown = [...schemas.values()].filter(({ name }) => inserted.has(name));
  const stamped = new Map(grown.map((schema) => [schema.name, insertedRows(db, schema, ebatch)]));
  const keys = (await db.foreignKeys()).filter(({ parent }) => stamped.has(parent));
  const counted = await countChildrenFirst(record.tables, stamped, keys);
  const tables = counted.map(({ table, rows }) => {
    const { restored = 0, skipped = 0 } = restoration.counts.get(table) ?? {};
    return { table, rows: rows + restored, restored, skipped, missing: !schemas.has(table) };
  });
  if (expectedRows !== undefined && rowsOf({ tables }) !== expectedRows) {
    throw refusal(ebatch, `it has ${rowsOf({ tables })} rows, not the ${expectedRows} that were confirmed`);
  }
  const [added, found] = [record.rows - updated, rowsOf({ tables: counted })];
  if (found > added)
    throw refusal(ebatch, `it loaded ${added} rows, but ${found} have its number in ${[...inserted].join(', ')}`);
  await refuseOutsiders(ebatch, stamped, keys);
  const later = await laterUpdates(db, record, grown);
  if (later.length > 0) throw updatedSince(ebatch, later);
  const shrinking = counted.flatMap(({ table, rows }) => (rows > 0 ? table : []));
  const skipping = despiteSkips ? [] : await laterSkips(db, record, shrinking);
  if (skipping.length > 0) throw skippedSince(ebatch, skipping);

  if (!dryRun) {
    for (const { table } of tables) await remove(ebatch, table, stamped.get(table));
    if (updated > 0) await db.ledger.undo.drop(ebatch);
    record.rollbackDate = new Date();
    await db.ledger.markRolledBack(ebatch, record.rollbackDate);
    await db.commit();
  }
  return { batch: record, loads, tables, skippedRows: [...restoration.named], alreadyRolledBack: false };
}

function insertedRows(db: Database, schema: TableSchema, ebatch: number): LoadedRows {
  const stamp = stampOf(schema, ebatch);
  if (!stamp) throw refusal(ebatch, `table ${schema.name} has no ebatch column`);
  return db.loadedRows(schema.name, stamp);
}

async function countChildrenFirst(tables: string[], stamped: Map<string, LoadedRows>, keys: ForeignKey[]) {
  const counts = [];
  for (const table of parentsFirst(tables, (name) => name, keys).reverse()) {
    // Locked, a row cannot gain a child between the check for outsiders and its removal.
    const lock = keys.some(({ parent }) => parent === table);
    counts.push({ table, rows: (await stamped.get(table)?.count({ lock })) ?? 0 });
  }
  return counts;
}

/** Whatever a key does on delete, a row from outside the ebatch would block the rollback, go with it or change. */
async function refuseOutsiders(ebatch: number, stamped: Map<string, LoadedRows>, keys: ForeignKey[]): Promise<void> {
  for (const key of keys) {
    if (!(await stamped.get(key.parent)!.areReferredTo(key, stamped.get(key.child)))) continue;
    throw refusal(ebatch, `table ${key.child} has rows from outside the batch that refer to its rows in ${key.parent}`);
  }
}

async function remove(ebatch: number, table: string, rows: LoadedRows | undefined): Promise<void> {
  if (!rows) return;
  await rows.delete().catch((error: unknown) => {
    if (!(error instanceof InvalidError)) throw error;
    throw refusal(ebatch, `its rows cannot be deleted from table ${table} (${error.message.replace(/\.$/, '')})`);
  });
  if ((await rows.count()) > 0) throw refusal(ebatch, `table ${table} keeps some of its rows`);
}

function changedSince(ebatch: number, { skipped, named, skippedInView }: Restoration): PreconditionError {
  const rows = `${[...named].join(', ')}${skipped > named.size ? ', and more' : ''}`;
  const reason = `${skipped} of the rows that it updated ${skipped === 1 ? 'has' : 'have'} been changed or deleted since: ${rows}`;
  const ofView = skippedInView
    ? ' A row that a view no longer shows counts as deleted. If the update took it out of the view, redefine the view to show it, and roll back again.'
    : '';
  return refusal(ebatch, reason, `${ofView} To roll back all the others, use --skip-changed.`);
}

function updatedSince(ebatch: number, later: number[]): PreconditionError {
  const [batches, them] = later.length === 1 ? ['batch', 'that'] : ['batches', 'those'];
  const advice = ` Roll ${them} back first, or give up undoing ${them} with "rowcall drop-undo".`;
  return refusal(ebatch, `rows that it added have been updated by ${batches} ${later.join(', ')}`, advice);
}

function skippedSince(ebatch: number, later: number[]): PreconditionError {
  const [batches, them] = later.length === 1 ? ['batch', 'that'] : ['batches', 'those'];
  const reason = `${batches} ${later.join(', ')} skipped rows that were there already, and would lose any that this batch added`;
  return refusal(ebatch, reason, ` Roll ${them} back first, or use --despite-skips and then load ${them} again.`);
}

function refusal(ebatch: number, reason: string, advice = ''): PreconditionError {
  return new PreconditionError(`Batch ${ebatch} cannot be rolled back: ${reason}. Nothing was changed.${advice}`);
}
