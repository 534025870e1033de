import { conflictClause, orDefault, quoteAll } from '../driver/sql';
import type { Insertion, Value, Writer, Written } from '../driver/tables';
import type { Connection } from './connection';
import { quoteTable } from './dialect';
import { Sieve } from './sieve';
import { cast, copyText, holdsMoney } from './values';

/** Copies rows straight into the table. Where that fails, for a bad row or a conflict, the same rows go through a sieve. */
export class CopyWriter implements Writer<string> {
  private readonly target: string;
  private readonly sieve: Sieve;

  constructor(
    private readonly connection: Connection,
    private readonly insertion: Insertion,
  ) {
    const { table, columns } = insertion;
    this.target = `${quoteTable(table)} (${quoteAll(columns.map(({ name }) => name))})`;
    const values = columns.map((column, i) => orDefault(cast(`c${i}`, column), column));
    // A key that occurs twice in a range fails DO UPDATE, so the range is split and the later row wins.
    const write = (rows: string): string => `
      INSERT INTO ${this.target} SELECT ${values.join(', ')} FROM ${rows} staged ORDER BY place ${conflictClause(insertion)};
      GET DIAGNOSTICS taken = ROW_COUNT`;
    this.sieve = new Sieve(connection, { name: 'insert', table, columns, write });
  }

  encode(values: Value[], arePlain: boolean): string {
    return (arePlain && !values.includes(null) ? values : values.map(copyText)).join('\t');
  }

  async write(lines: string[]): Promise<Written> {
    if (this.insertion.columns.some(holdsMoney)) return this.sieve.write(lines);
    await this.connection.query('SAVEPOINT chunk');
    const copied = await this.connection.copy(this.target, lines);
    if (typeof copied === 'number') {
      await this.connection.query('RELEASE chunk');
      return { rows: copied, refused: [] };
    }
    await this.connection.query('ROLLBACK TO chunk; RELEASE chunk');
    return this.sieve.write(lines);
  }
}
