import { randomBytes } from 'node:crypto';
import { Status } from 'nice-grpc-common';
import { Refusal } from '#platform/errors';
import { numberCell, type Cell } from '#rows/cell';
import { Ledger, type LedgerUse } from './ledger';
import { LoadedRows, type Stamp } from './loaded-rows';
import { quote, quoteAll, type Dialect, type Sql } from './sql';
import { StagedRows } from './staged-rows';
import type {
  ColumnKind,
  ForeignKey,
  Insertion,
  Intent,
  TableColumn,
  TableSchema,
  Update,
  Value,
  Writer,
} from './tables';
import type { Restoration } from './undo-log';

/** One of the processes that have tried to deliver a load. A later one has a greater `attempt`. */
export interface Owner {
  id: string;
  attempt: number;
}

/** A query's result tells a few more types apart than a load needs to. */
export type SelectedKind = ColumnKind | 'time' | 'uuid' | 'hex_bytes';

export interface Selection {
  fields: string[];
  /** What the database says that each field holds. */
  kinds: SelectedKind[];
  rows: AsyncIterable<Cell[][]>;
}

/** `check` takes a SQLite file that does not exist for an empty one, and `create` makes it. */
export type Access = 'read' | 'write' | 'check' | 'create';

/**
 * One connection to a user's database, as named operations. Those that standard SQL can do are written here, and each
 * database's folder supplies the rest. Disposing of it undoes whatever is not committed.
 *
 * Every method throws UnavailableError if trying again may help, and InvalidError for what the database refuses.
 */
export abstract class Database implements AsyncDisposable {
  readonly ledger: Ledger;
  readonly dialect: Pick<Dialect, 'types' | 'maxNameBytes' | 'nameKey'>;

  protected constructor(private readonly sql: Sql) {
    this.ledger = new Ledger(sql, (table) => this.describe(table));
    this.dialect = sql.dialect;
  }

  /** Ends the connection of an earlier owner, and lets a later one end this. @throws Replaced if there is a later one. */
  abstract claim(owner: Owner): Promise<void>;
  abstract begin(): Promise<void>;
  /** Waits for any other transaction that has locked this name. */
  abstract lock(name: string): Promise<void>;
  abstract describe(table: string): Promise<TableSchema | undefined>;
  abstract foreignKeys(): Promise<ForeignKey[]>;
  /** Why this connection could not make such a load, each reason with its remedy. It changes nothing. */
  abstract obstacles(intents: Intent[], ledger?: LedgerUse): Promise<string[]>;
  abstract writer(insertion: Insertion): Writer;
  abstract updater(update: Update): Writer;
  /**
   * Gives the rows of an undo step their old values. It passes over a row that is gone, or in which a value that the
   * update changed has been changed again, and returns the keys of those.
   */
  abstract restore(restoration: Restoration): Promise<Value[][]>;
  /** Whether a row of an undo step has this stamp. */
  abstract hasUpdated(step: Omit<Restoration, 'columns'>, stamp: Stamp): Promise<boolean>;
  /** Streams the result of a user's statement, which may change nothing, as of one moment. */
  abstract select(sql: string, values: string[]): Promise<Selection>;
  /** The database's zone, if that is not UTC and the statement would read the value at this index as an instant in it. */
  abstract zoneAssumedFor(sql: string, values: string[], index: number): Promise<string | undefined>;
  abstract [Symbol.asyncDispose](): Promise<void>;

  async commit(): Promise<void> {
    await this.sql.execute('COMMIT');
  }

  /** Returns a function that undoes what the transaction has done since this call, as often as it is called. */
  async savepoint(): Promise<() => Promise<unknown>> {
    await this.sql.execute('SAVEPOINT rowcall');
    return () => this.sql.execute('ROLLBACK TO rowcall');
  }

  /** `indexed` is a column that gets an index, if the table has it. */
  async createTable({ name, columns, uniqueKeys }: TableSchema, indexed: string): Promise<void> {
    const { dialect } = this.sql;
    const table = dialect.quoteTable(name);
    const definitions = [
      ...columns.map((column) => `${quote(column.name)} ${column.type}${column.notNull ? ' NOT NULL' : ''}`),
      ...uniqueKeys.map((key) => `${dialect.keyConstraint} (${quoteAll(key)})`),
    ];
    await this.sql.execute(`CREATE TABLE ${table} (${definitions.join(', ')})`);
    if (!columns.some((column) => column.name === indexed)) return;
    await this.sql.execute(`CREATE INDEX ${indexed}_${randomBytes(6).toString('hex')} ON ${table} (${indexed})`);
  }

  /** The rows of a table that have a stamp, or without one all its rows. */
  loadedRows(table: string, stamp: Stamp | undefined): LoadedRows {
    return new LoadedRows(this.sql, table, stamp);
  }

  /** Makes an empty temporary table with some of a table's columns, then any `counter`, and a writer that fills it. */
  async stage(name: string, like: TableSchema, own: TableColumn[], counter?: string): Promise<[StagedRows, Writer]> {
    const type = this.dialect.types.integer;
    const added = counter ? [{ name: counter, kind: 'integer', type, fallback: null, generated: false } as const] : [];
    const names = [...own.map((it) => quote(it.name)), ...added.map((it) => `CAST(0 AS ${type}) AS ${quote(it.name)}`)];
    const from = this.sql.dialect.quoteTable(like.name);
    await this.sql.execute(`CREATE TEMPORARY TABLE ${name} AS SELECT ${names.join()} FROM ${from} WHERE false`);
    const writer = this.writer({ table: name, columns: [...own, ...added].map((it) => ({ ...it, notNull: false })) });
    return [new StagedRows(this.sql, name, like), writer];
  }

  /** The values of one row as text, to be shown. Undefined if the key finds none. */
  async valuesAt({ table, key, columns }: Update, keyValues: Value[]): Promise<Value[] | undefined> {
    const texts = columns.map(({ name }, at) => `, CAST(${quote(name)} AS text) AS v${at}`).join('');
    const found = key.map(({ name }, at) => `${quote(name)} = $${at + 1}`).join(' AND ');
    const sql = `SELECT 1 AS found${texts} FROM ${this.sql.dialect.quoteTable(table.name)} WHERE ${found}`;
    const [row] = await this.sql.query<Record<string, Value>>(sql, keyValues);
    return row && Object.values(row).slice(1);
  }

  /** The statement that a message suggests for a table that lacks an integer column. */
  howToAddColumn(table: string, column: string): string {
    return `ALTER TABLE ${this.sql.dialect.quoteTable(table)} ADD COLUMN ${column} ${this.dialect.types.integer};`;
  }

  /** The statement that a message suggests for a table that does not keep a key unique. */
  howToKeepUnique(table: string, key: string[]): string {
    return `CREATE UNIQUE INDEX ${quote(`${table}_key`)} ON ${this.sql.dialect.quoteTable(table)} (${quoteAll(key)});`;
  }
}

/** What the folder of a database exports as `open`. The signal ends the connection. */
export type Open = (location: string, options: OpenOptions) => Promise<Database>;

export interface OpenOptions {
  access: Access;
  /** The real path of a file. It throws for one that a job may not use. */
  locate: (path: string) => string;
  complain: Complain;
  signal: AbortSignal;
  onWait?: OnWait | undefined;
}

/** Makes the error for a problem with a database: it names the job's key, and holds no password. */
export type Complain = (problem: string, passing?: boolean) => Refusal;

/** Hears what a statement is waiting for, as in "a lock on table t", and undefined when it waits for nothing. */
export type OnWait = (obstacle: string | undefined) => Promise<void>;

/** Shorter waits are not reported. */
export const SILENT_WAIT_MS = 1000;

export class Replaced extends Refusal {
  constructor() {
    super(Status.ABORTED, 'A later attempt has taken over this load.');
  }
}

/** NaN and the infinities become text, since JSON has no such numbers. */
export function exactNumber(text: string): Cell {
  return /\d$/.test(text) ? numberCell(text) : text;
}

/** A line break in JSON can only be white space, and would split a line of JSON Lines. */
export function jsonCell(text: string): Cell {
  return { json: text.replaceAll(/[\r\n]+/g, ' ') };
}
