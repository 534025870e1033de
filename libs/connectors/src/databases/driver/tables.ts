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
  /** The columns of each unique index that can tell whether a key is taken. */
  uniqueKeys: string[][];
  /** Whether a trigger may change a row before its constraints are checked. */
  rewritesRows?: boolean;
  isView?: boolean;
  /** Whether it stores all its rows itself, unlike a view or a table with partitions. */
  isPlain?: boolean;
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
  /** A row whose `key` is taken overwrites these columns, or with none is passed over. Unset, such a row is refused. */
  onConflict?: { key: string[]; overwrite: string[] } | undefined;
}

/**
 * Rows give a value for each column of `key`, then of `unchanged`, then of `columns`. A row is refused as NOT_FOUND if
 * its key finds nothing, and as CHANGED if an `unchanged` column has another value. With no `columns`, rows are only
 * looked for, and each one that is found counts as written.
 */
export interface Update {
  table: TableSchema;
  key: TableColumn[];
  unchanged: TableColumn[];
  columns: TableColumn[];
  /**
   * Among the updates of a transaction that share this name, a key that comes again is refused as CONFLICT. Without
   * a name, the later row wins.
   */
  onceAmong: string | undefined;
  /** Under which the old values are kept for a rollback. */
  ebatch: number | undefined;
}

/** In an update, leaves a column as it is. For an `unchanged` column it means NULL or empty text. No value has a NUL. */
export const BLANK = '\0';

/** What a load is going to do with a table. A list of columns is empty while they are not known. */
export interface Intent {
  table: string;
  inserts?: string[] | undefined;
  updates?: { columns: string[]; reads: string[] } | undefined;
  /** The key by which it finds rows that are there already. */
  key: string[];
}

/** A converted value, spelled so that every database reads it alike under any setting. */
export type Value = string | null;

export interface Written {
  rows: number;
  /** Those of `rows` that were updated, where that can be told. */
  updated?: number;
  /** `index` is a place among the rows given. */
  refused: (Failure & { index: number })[];
}

/** Encoding is a step of its own, so that it can go on while the database works on earlier rows. */
export interface Writer<Encoded = unknown> {
  /** `arePlain` promises that no value has a backslash or a control character. */
  encode(values: Value[], arePlain: boolean): Encoded;
  /** For a writer that sends UTF-8: the same for plain values that are `ByteString`s, which saves decoding them. */
  encodeBytes?: (values: Value[]) => Encoded;
  /** A refused row leaves the others, and the transaction, as they are. */
  write(rows: Encoded[]): Promise<Written>;
}
