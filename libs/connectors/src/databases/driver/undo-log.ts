import type { Sql } from './sql';
import type { TableColumn, TableSchema, Update } from './tables';

/** The rows of an update are kept in groups of this many, since a group is much faster to write than its rows. */
export const ROWS_PER_STEP = 250;

/** A group of updated rows, no two of which have the same key. */
export interface UndoStep {
  step: number;
  table: string;
  key: string[];
  columns: string[];
  rows: number;
}

/** A step, with the columns as its table has them now. */
export interface Restoration {
  step: number;
  table: TableSchema;
  key: TableColumn[];
  columns: TableColumn[];
}

/**
 * The table `rowcall_undo`. The `data` of a step is a JSON array with an array for each row: its key, its old values
 * and its new ones. Each is null, or text from which that database gets exactly the same value again.
 */
export class UndoLog {
  readonly table: string;

  constructor(private readonly sql: Sql) {
    this.table = `${sql.ownPrefix}rowcall_undo`;
  }

  definition(): string[] {
    const { dialect } = this.sql;
    return [
      `CREATE TABLE IF NOT EXISTS ${this.table} (
        step ${dialect.serial},
        ebatch bigint NOT NULL,
        subject text NOT NULL,
        row_count integer NOT NULL,
        data text NOT NULL)`,
      `CREATE INDEX IF NOT EXISTS rowcall_undo_ebatch ON ${this.table} (ebatch)`,
      ...(dialect.uncompressed ? [dialect.uncompressed(this.table, 'data')] : []),
    ];
  }

  /** The start of the statement that adds steps. */
  get insert(): string {
    return `INSERT INTO ${this.table} (ebatch, subject, row_count, data)`;
  }

  /** The latest first, which is the order in which they are undone. */
  async stepsOf(ebatch: number): Promise<UndoStep[]> {
    const sql = `SELECT step, subject, row_count FROM ${this.table} WHERE ebatch = $1 ORDER BY step DESC`;
    const steps = await this.sql.query<{ step: number; subject: string; row_count: number }>(sql, [ebatch]);
    return steps.map(({ step, subject, row_count }) => ({
      ...(JSON.parse(subject) as UndoStep),
      step,
      rows: row_count,
    }));
  }

  /** Those that have steps, oldest first, with their numbers of rows. */
  ebatches(): Promise<{ ebatch: number; rows: number }[]> {
    return this.sql.query(
      `SELECT ebatch, CAST(sum(row_count) AS bigint) AS "rows" FROM ${this.table} GROUP BY ebatch ORDER BY ebatch`,
    );
  }

  async drop(ebatch: number): Promise<void> {
    await this.sql.deleteAll(`${this.table} WHERE ebatch = ${ebatch}`);
  }
}

/** What the steps of an update have in common. */
export function subjectOf({ table, key, columns }: Update): string {
  const [keyNames, columnNames] = [key, columns].map((list) => list.map(({ name }) => name));
  return JSON.stringify({ table: table.name, key: keyNames, columns: columnNames });
}
