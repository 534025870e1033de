import { fromByteString, toByteString, type ByteString } from '#rows/byte-strings';
import { conflictClause, orDefault, quoteAll } from '../driver/sql';
import type { Insertion, Value, Writer, Written } from '../driver/tables';
import type { Connection } from './connection';
import { quoteTable } from './dialect';
import { Sieve } from './sieve';
import { cast, copyText, holdsMoney } from './values';

/** Copies rows straight into the table. Where that fails, for a bad row or a conflict, the same rows go through a sieve. */
export class CopyWriter implements Writer<ByteString> {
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

  encode(values: Value[], arePlain: boolean): ByteString {
    return toByteString(arePlain ? this.encodeBytes(values) : values.map(copyText).join('\t'));
  }

  encodeBytes = (values: Value[]): ByteString => (values.includes(null) ? values.map(copyText) : values).join('\t');

  async write(lines: ByteString[]): Promise<Written> {
    if (!this.insertion.columns.some(holdsMoney)) {
      // In one message, so that the server does not wait for us between them.
      const statements = `SAVEPOINT chunk; COPY ${this.target} FROM STDIN; RELEASE chunk`;
      const copied = await this.connection.copy(statements, lines, 'latin1');
      if (typeof copied === 'number') return { rows: copied, refused: [] };
      await this.connection.query('ROLLBACK TO chunk; RELEASE chunk');
    }
    return this.sieve.write(lines.map(fromByteString));
  }
}
