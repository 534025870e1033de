import { RowSet } from '../../datasets/row-set';
import { connect, type DatabaseAddress } from '#connectors/databases/connect';
import type { Database, Owner } from '#connectors/databases/driver/database';
import type { LoadRecord } from '#connectors/databases/driver/ledger';
import type { Load, LoadedInput, Outcome } from './load';

/** What a load has committed so far. It is written in the rows' own transaction, so the two always agree. */
export interface Entry extends Omit<LoadRecord, 'id' | 'delivered' | 'outcome'> {
  /** Undefined in an entry that is older than this field. */
  input: LoadedInput | undefined;
  /** How many it has put into its tables, in all rounds. */
  rows: number;
  /** Set if it can change rows: how many of `rows` it has updated, and the tables to which it adds none. */
  updates: { rows: number; only: string[] } | undefined;
  /** The source rows that no later round loads again. */
  delivered: RowSet;
  /** Of the last round. */
  outcome: Outcome;
}

/** How many rounds of a load have been committed. An earlier owner that was about to commit no longer can. */
export async function committedRounds(address: DatabaseAddress, owner: Owner, signal: AbortSignal): Promise<number> {
  await using db = await connect(address, 'check', signal, { owner });
  if (!(await db.ledger.exists())) return 0;
  await db.begin();
  await db.lock(`load ${owner.id}`);
  const entry = await readEntry(db, owner.id);
  return entry ? entry.round + 1 : 0;
}

export async function readEntry(db: Database, id: string): Promise<Entry | undefined> {
  return (await db.ledger.loads('id', id)).map(entryOf)[0];
}

export function rowsOf({ tables }: { tables: { rows: number }[] }): number {
  return tables.reduce((sum, table) => sum + table.rows, 0);
}

/** The parts of an entry that have no column of their own are stored with its outcome. */
export function entryOf(record: LoadRecord): Entry {
  const { input, rows, updates, ...outcome } = JSON.parse(record.outcome) as Outcome &
    Partial<Pick<Entry, 'input' | 'rows' | 'updates'>>;
  return {
    ...record,
    input,
    updates,
    rows: rows ?? rowsOf(outcome),
    delivered: RowSet.parse(record.delivered),
    outcome,
  };
}

export function writeEntry(
  db: Database,
  { id, runId, round, input }: Load,
  { tables, delivered, outcome, rows, updates }: Pick<Entry, 'updates' | 'tables' | 'delivered' | 'outcome' | 'rows'>,
): Promise<void> {
  const stored = { delivered: delivered.toString(), outcome: JSON.stringify({ ...outcome, input, rows, updates }) };
  return db.ledger.saveLoad({ id, runId, round, ebatch: outcome.ebatch, tables, ...stored });
}
