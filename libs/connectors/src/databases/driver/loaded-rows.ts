import { countOf, link, quote, type Sql } from './sql';
import type { ForeignKey, Value } from './tables';

/** The number that marks the rows of one ebatch, and the column that holds it. */
export interface Stamp {
  column: string;
  ebatch: number;
}

/** The rows of a table that have a stamp, or without one all its rows. */
export class LoadedRows {
  private readonly table: string;

  constructor(
    private readonly sql: Sql,
    table: string,
    private readonly stamp: Stamp | undefined,
  ) {
    this.table = sql.dialect.quoteTable(table);
  }

  /** With `lock`, nobody else can change them or refer to them before the transaction ends. */
  count({ lock = false } = {}): Promise<number> {
    return countOf(this.sql, `(SELECT 1 FROM ${this.from} ${lock ? this.sql.dialect.forUpdate : ''}) AS stamped`);
  }

  /** For each of the samples, whether some row has all its values. The table is read once. */
  async include(samples: { name: string; value: Value }[][]): Promise<boolean[]> {
    if (samples.length === 0) return [];
    const values: Value[] = [];
    const tests = samples.map((sample, at) => {
      const equal = sample.map(({ name, value }) => `${quote(name)} = $${values.push(value)}`);
      return `max(CASE WHEN ${equal.join(' AND ')} THEN 1 ELSE 0 END) AS row${at}`;
    });
    const [found] = await this.sql.query<object>(`SELECT ${tests.join(', ')} FROM ${this.from}`, values);
    return Object.values(found!).map(Boolean);
  }

  /** Whether a row of the key's child table refers to one of these, and is not itself among `insiders`. */
  async areReferredTo(key: ForeignKey, insiders: LoadedRows | undefined): Promise<boolean> {
    const found = await this.sql.query(
      `SELECT 1 FROM ${this.table} p JOIN ${this.sql.dialect.quoteTable(key.child)} c ON ${link(key)}
       WHERE ${isStamped('p', this.stamp)} AND (${insiders ? isStamped('c', insiders.stamp) : 'false'}) IS NOT TRUE LIMIT 1`,
    );
    return found.length > 0;
  }

  /** A trigger or a policy may keep some without an error. */
  delete(): Promise<void> {
    return this.sql.deleteAll(`${this.table} AS t WHERE ${isStamped('t', this.stamp)}`);
  }

  private get from(): string {
    return `${this.table} t WHERE ${isStamped('t', this.stamp)}`;
  }
}

export function isStamped(alias: string, stamp: Stamp | undefined): string {
  return stamp ? `${alias}.${quote(stamp.column)} = ${stamp.ebatch}` : 'true';
}
