import type { Statement } from 'better-sqlite3';
import { messageOf } from '#platform/errors';
import { isRowRefusal, isUniqueViolation } from '#platform/library-errors';
import type { Failure } from '#rows/reject';
import { conflictClause, orDefault, quote, quoteAll } from '../driver/sql';
import type { Insertion, Value, Writer, Written } from '../driver/tables';
import { bindable } from './affinity';
import type { Connection } from './connection';

type Bound = (Value | number)[];

/** Inserts row by row, which costs little in the same process. A statement that fails undoes only itself. */
export class InsertWriter implements Writer<Bound> {
  private readonly sql: string;

  constructor(
    private readonly connection: Connection,
    private readonly insertion: Insertion,
  ) {
    const { table, columns } = insertion;
    // OR ABORT overrides a table's own conflict clause, which could drop or replace rows without a word.
    this.sql = `INSERT OR ABORT INTO ${quote(table)} (${quoteAll(columns.map(({ name }) => name))})
      VALUES (${columns.map((column) => orDefault('?', column)).join(', ')}) ${conflictClause(insertion)}`;
  }

  encode(values: Value[]): Bound {
    return values.map((value, i) => bindable(value, this.insertion.columns[i]!));
  }

  async write(rows: Bound[]): Promise<Written> {
    const written: Written = { rows: 0, refused: [] };
    const insert = await this.connection.slice((sqlite) => sqlite.prepare(this.sql));
    await this.connection.forEach(rows, (row, index) => {
      try {
        written.rows += insert.run(row).changes;
      } catch (error) {
        written.refused.push({ index, ...failureOf(error, insert) });
      }
    });
    return written;
  }
}

/** @throws the error, unless it is about one row only. */
export function failureOf(error: unknown, { database }: Statement): Failure {
  // A trigger's RAISE(ROLLBACK) ends the transaction, and the rows after it would each commit alone.
  if (!isRowRefusal(error) || !database.inTransaction) throw error;
  return { code: isUniqueViolation(error) ? 'CONFLICT' : 'REFUSED', message: messageOf(error) };
}
