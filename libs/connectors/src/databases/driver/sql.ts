import type { CreatedKind, ForeignKey, Insertion, TableColumn } from './tables';

/** Where a database's SQL differs from the standard that this folder writes. */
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
  /** The statement that keeps a column of long texts from being compressed, where that is slow. */
  uncompressed?(table: string, column: string): string;
}

/** Runs statements, in which `$1` stands for a value. Nothing outside `databases` ever holds one of these. */
export interface Sql {
  readonly dialect: Dialect;
  /** What comes before the names of rowcall's own tables: a schema and a dot, or nothing. */
  readonly ownPrefix: string;
  query<T>(sql: string, values?: unknown[]): Promise<T[]>;
  /** Returns how many rows the statement has changed. */
  execute(sql: string, values?: unknown[]): Promise<number>;
  /** Runs `DELETE FROM` with this ending, for any number of rows, which may refer to each other. */
  deleteAll(from: string): Promise<void>;
  /** Runs an INSERT of one row, and returns the number that its `serial` column got. */
  insertNumbered(sql: string, values: unknown[], column: string): Promise<number>;
  /** Runs `CREATE … IF NOT EXISTS` statements, outside a transaction and safely beside others that do the same. */
  ensure(statements: string[]): Promise<void>;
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

/** The ending of an INSERT, for the databases that have `ON CONFLICT`. */
export function conflictClause({ onConflict }: Insertion): string {
  if (!onConflict) return '';
  const changes = onConflict.overwrite.map((name) => `${quote(name)} = excluded.${quote(name)}`).join(', ');
  return `ON CONFLICT (${quoteAll(onConflict.key)}) DO ${changes ? `UPDATE SET ${changes}` : 'NOTHING'}`;
}

/** The condition that joins a child table, as `c`, to its parent, as `p`. */
export function link({ childColumns, parentColumns }: ForeignKey): string {
  return childColumns.map((column, at) => `c.${quote(column)} = p.${quote(parentColumns[at]!)}`).join(' AND ');
}

export async function countOf(sql: Sql, from: string): Promise<number> {
  return (await sql.query<{ n: number }>(`SELECT count(*) AS n FROM ${from}`))[0]!.n;
}
