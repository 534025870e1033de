import { RowSet } from '../../datasets/row-set';
import { connect, type DatabaseAddress } from '#connectors/databases/connect';
import type { Database, Owner } from '#connectors/databases/driver/database';
import type { LoadRecord } from '#connectors/databases/driver/ledger';
import type { Load, LoadedInput, Outcome } from './load';

/** What a load has committed so far. It is written in the rows' own transaction, so the two always agree. */
export interface Entry extends Omit<LoadRecord, 'delivered' | 'outcome'> {
  /** The id of the first load of the same content, if this one has gone on from that. */
  first: string | undefined;
  /** Undefined in an entry that is older than this field. */
  input: LoadedInput | undefined;
  /** How many it has put into its tables, in all rounds. */
  rows: number;
  /** Set if it can change rows: how many of `rows` it has updated, and the tables to which it adds none. */
  updates: { rows: number; only: string[] } | undefined;
  /** The tables in which some round has passed over a row that was there already. */
  skippedIn: string[];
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
  const { input, rows, updates, first, skippedIn, ...outcome } = JSON.parse(record.outcome) as Outcome &
    Partial<Pick<Entry, 'input' | 'rows' | 'updates' | 'first' | 'skippedIn'>>;
  return {
    ...record,
    input,
    first,
    updates,
    skippedIn: skippedIn ?? (outcome.tables.some(({ skipped }) => skipped > 0) ? record.tables : []),
    rows: rows ?? rowsOf(outcome),
    delivered: RowSet.parse(record.delivered),
    outcome,
  };
}

export function writeEntry(
  db: Database,
  { id, runId, round, input }: Load,
  {
    tables,
    delivered,
    outcome,
    ...rest
  }: Pick<Entry, 'first' | 'updates' | 'tables' | 'delivered' | 'outcome' | 'rows' | 'skippedIn'>,
): Promise<void> {
  const stored = { delivered: delivered.toString(), outcome: JSON.stringify({ ...outcome, input, ...rest }) };
  return db.ledger.saveLoad({ id, runId, round, ebatch: outcome.ebatch, tables, ...stored });
}

/**
 * A note is a row of `rowcall_loads` that belongs to no ebatch, because a role that loads need not have the right to
 * create another table.
 */
export async function readNote<Note>(db: Database, key: string): Promise<Note | undefined> {
  const [noted] = await db.ledger.loads('id', key);
  return noted && (JSON.parse(noted.outcome) as Note);
}

export function writeNote(db: Database, key: string, note: unknown): Promise<void> {
  const nothingLoaded = { runId: '', round: 0, ebatch: undefined, tables: [], delivered: '' };
  return db.ledger.saveLoad({ id: key, ...nothingLoaded, outcome: JSON.stringify(note) });
}
