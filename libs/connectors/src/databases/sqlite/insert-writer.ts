import type { Statement } from 'better-sqlite3';
import { messageOf } from '#platform/errors';
import { isRowRefusal, isUniqueViolation } from '#platform/library-errors';
import { ValueError } from '#rows/values/value-error';
import { orDefault, quote, quoteAll } from '../driver/sql';
import type { Insertion, Value, Writer, Written } from '../driver/tables';
import { requireUnchanged } from './affinity';
import { ROWS_PER_SLICE, type Connection } from './connection';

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
    return values.map((value, i) => {
      if (value === null) return value;
      const column = this.insertion.columns[i]!;
      if (column.kind !== 'real') {
        requireUnchanged(value, column);
        return value;
      }
      if (value === 'NaN') throw new ValueError(`Column "${column.name}": SQLite cannot hold NaN`);
      return Number(value);
    });
  }

  async write(rows: Bound[]): Promise<Written> {
    const written: Written = { rows: 0, refused: [] };
    const insert = await this.connection.slice((sqlite) => sqlite.prepare(this.sql));
    for (let index = 0; index < rows.length;) {
      const end = Math.min(index + ROWS_PER_SLICE, rows.length);
      await this.connection.slice(() => {
        for (; index < end; index++) insertRow(insert, rows[index]!, index, written);
      });
    }
    return written;
  }
}

function insertRow(insert: Statement, row: Bound, index: number, written: Written): void {
  try {
    written.rows += insert.run(row).changes;
  } catch (error) {
    // A trigger's RAISE(ROLLBACK) ends the transaction, and the rows after it would each commit alone.
    if (!isRowRefusal(error) || !insert.database.inTransaction) throw error;
    written.refused.push({ index, code: isUniqueViolation(error) ? 'CONFLICT' : 'REFUSED', message: messageOf(error) });
  }
}

function conflictClause({ onConflict }: Insertion): string {
  if (!onConflict) return '';
  const changes = onConflict.overwrite.map((name) => `${quote(name)} = excluded.${quote(name)}`).join(', ');
  return `ON CONFLICT (${quoteAll(onConflict.key)}) DO ${changes ? `UPDATE SET ${changes}` : 'NOTHING'}`;
}
