import { Status } from 'nice-grpc-common';
import { Refusal } from '#platform/errors';
import type { Cell } from '#rows/cell';
import type { Failure } from '#rows/reject';

/** How a column's values are read. A `timestamp` has no zone. The database itself reads `other`. */
export type ColumnKind = CreatedKind | 'array' | 'other';
export type CreatedKind =
  'text' | 'integer' | 'real' | 'decimal' | 'boolean' | 'date' | 'timestamp' | 'instant' | 'json';

export interface TableColumn {
  name: string;
  kind: ColumnKind;
  /** In SQL, without a length or a domain. */
  type: string;
  /** Of an array or a range, where the database would guess at its elements: dates, and amounts of money. */
  elementKind?: ColumnKind | undefined;
  /** In characters, where the database enforces one. */
  maxLength?: number | null;
  notNull: boolean;
  /** The SQL for its default or its next identity. */
  fallback: string | null;
  /** Whether only the database may fill it. */
  generated: boolean;
}

export interface TableSchema {
  /** The one name that the table has, however a job spells it. */
  name: string;
  columns: TableColumn[];
  /** The columns of each unique index that ON CONFLICT can use. */
  uniqueKeys: string[][];
  /** Whether a trigger may change a row before its constraints are checked. */
  rewritesRows?: boolean;
}

export interface ForeignKey {
  child: string;
  childColumns: string[];
  parent: string;
  parentColumns: string[];
}

export interface Insertion {
  table: string;
  columns: TableColumn[];
  /** An ON CONFLICT clause, or nothing. */
  onConflict: string;
}

/** A converted value, spelled so that both databases read it alike under any setting. */
export type Value = string | null;

export interface Written {
  rows: number;
  /** `index` is a place among the rows given. */
  refused: (Failure & { index: number })[];
}

/** Encoding is a step of its own, so that it can go on while the database works on earlier rows. */
export interface Writer<Encoded = unknown> {
  /** `arePlain` vouches that no value has a backslash or a control character. */
  encode(values: Value[], arePlain: boolean): Encoded;
  /** A refused row leaves the others, and the transaction, as they are. */
  write(rows: Encoded[]): Promise<Written>;
}

/** One of the processes that have tried to deliver a load. A later one has a greater `attempt`. */
export interface Owner {
  id: string;
  attempt: number;
}

export interface Selection {
  fields: string[];
  /** What the database says that each field holds. */
  kinds: ColumnKind[];
  rows: AsyncIterable<Cell[][]>;
}

/** `check` takes a SQLite file that does not exist for an empty one, and `create` makes it. */
export type Access = 'read' | 'write' | 'check' | 'create';

export interface Dialect {
  types: Record<CreatedKind, string>;
  /** The type of a primary key that counts up and never repeats. */
  serial: string;
  /** The constraint for the key of a new table. */
  keyConstraint: string;
  /** Ends a SELECT whose rows nobody else may change or refer to before the transaction ends. */
  forUpdate: string;
  /** The hidden columns that tell a table's rows apart within a transaction. */
  rowId: string[];
  maxNameBytes: number;
  /** The same for two names that the database cannot tell apart. */
  nameKey(name: string): string;
  quoteTable(name: string): string;
}

/**
 * One connection to a user's database. Disposing of it undoes whatever is not committed. SQL has `$1` for a value.
 * Every method throws UnavailableError if trying again may help, and InvalidError for what the database refuses.
 */
export interface Database extends AsyncDisposable {
  readonly dialect: Dialect;
  query<T>(sql: string, values?: unknown[]): Promise<T[]>;
  /** Runs `CREATE … IF NOT EXISTS` statements, outside a transaction and safely beside others that do the same. */
  ensure(statements: string[]): Promise<void>;
  /** Ends the connection of an earlier owner, and lets a later one end this. @throws Replaced if there is a later one. */
  claim(owner: Owner): Promise<void>;
  begin(): Promise<void>;
  /** Waits for any other transaction that has locked this name. */
  lock(name: string): Promise<void>;
  describe(table: string): Promise<TableSchema | undefined>;
  foreignKeys(): Promise<ForeignKey[]>;
  writer(insertion: Insertion): Writer;
  deleteWhere(table: string, column: string, value: number): Promise<void>;
  /** Streams the result of one statement that changes nothing, as of one moment. */
  select(sql: string, values: string[]): Promise<Selection>;
  /** The database's zone, if that is not UTC and the statement would read the value at this index as an instant in it. */
  zoneAssumedFor(sql: string, values: string[], index: number): Promise<string | undefined>;
}

/** Makes the error for a problem with a database: it names the job's key, and holds no password. */
export type Complain = (problem: string, passing?: boolean) => Refusal;

/** Hears what a statement is waiting for, as in "a lock on table t", and undefined when it waits for nothing. */
export type OnWait = (obstacle: string | undefined) => Promise<void>;

/** A wait that is shorter is not worth a word. */
export const SILENT_WAIT_MS = 1000;

export class Replaced extends Refusal {
  constructor() {
    super(Status.ABORTED, 'A later attempt has taken over this load.');
  }
}

export function quote(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

export function quoteAll(names: string[]): string {
  return names.map(quote).join(', ');
}

/** The SQL for what a column gets: where NULL would be refused, an empty value asks for the default. */
export function orDefault(value: string, { notNull, fallback }: TableColumn): string {
  return notNull && fallback ? `coalesce(${value}, ${fallback})` : value;
}

/** A number if that keeps every digit, else its text. */
export function exactNumber(text: string): Cell {
  if (!/\d$/.test(text)) return text;
  return String(Number(text)) === text ? Number(text) : { json: text };
}
