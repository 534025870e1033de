import { isStamped, type Stamp } from './loaded-rows';
import { countOf, link, quote, quoteAll, type Sql } from './sql';
import type { ForeignKey, TableColumn, TableSchema } from './tables';

/** A default that is the same each time, as SQLite and PostgreSQL spell one: `0`, `true`, `'open'::text`. */
const CONSTANT = /^(-?[\d.]+|true|false|'([^']|'')*'(::[\w". ]+)?)$/i;

/** The rows of a real table that equal staged ones. */
export interface Matches {
  count(): Promise<number>;
  /** Whether any other row refers to one of them by this key. */
  areReferredTo(key: ForeignKey): Promise<boolean>;
  /** Returns how many have gone, since a trigger or a policy may keep some without an error. */
  delete(): Promise<number>;
}

/** Rows in a temporary table, by which their equals are found in the real table that it is modelled on. */
export class StagedRows {
  private readonly table: string;

  constructor(
    private readonly sql: Sql,
    private readonly name: string,
    private readonly schema: TableSchema,
  ) {
    this.table = sql.dialect.quoteTable(schema.name);
  }

  async hasNull(column: string): Promise<boolean> {
    return (await countOf(this.sql, `${this.name} WHERE ${quote(column)} IS NULL`)) > 0;
  }

  /** One key that is staged here and is in the real table, but is not staged in `others`. */
  async keyMissingFrom(others: StagedRows | undefined, columns: string[]): Promise<object | undefined> {
    const keysOf = (table: string): string => `SELECT ${quoteAll(columns)} FROM ${table}`;
    const except = others ? `EXCEPT ${keysOf(others.name)}` : '';
    return (await this.sql.query<object>(`${keysOf(this.name)} INTERSECT ${keysOf(this.table)} ${except} LIMIT 1`))[0];
  }

  /** Compares by these columns. Of several equal rows in the table, as many match as are staged. */
  matches(columns: string[], stamp: Stamp | undefined): Matches {
    const { sql, schema, table } = this;
    const isFilled = (name: string): boolean => schema.columns.some((it) => it.name === name && it.notNull);
    const identity = schema.uniqueKeys.find((key) => key.every(isFilled)) ?? sql.dialect.rowId;
    const { named, values } = asTexts(columns);
    const ids = identity.map((_, at) => `id${at}`).join(', ');
    const candidates = `SELECT ${identity.map((name, at) => `${quote(name)} AS id${at}`).join(', ')}, ${named}
      FROM ${table} t WHERE ${isStamped('t', stamp)}`;
    const ranked = `SELECT ${ids}, copies, row_number() OVER (PARTITION BY ${values} ORDER BY ${ids}) AS place
      FROM (${candidates}) candidates
      JOIN (SELECT ${values}, count(*) AS copies FROM (SELECT ${named} FROM ${this.name}) texts GROUP BY ${values}) staged
      USING (${values})`;
    const isMatch = (alias: string): string =>
      `(${identity.map((name) => `${alias}.${quote(name)}`).join(', ')}) IN (SELECT ${ids} FROM (${ranked}) ranked WHERE place <= copies)`;
    return {
      count: () => countOf(sql, `${table} p WHERE ${isMatch('p')}`),
      async areReferredTo(key) {
        const children = `${sql.dialect.quoteTable(key.child)} c JOIN ${table} p ON ${link(key)} WHERE ${isMatch('p')}`;
        return (await countOf(sql, key.child === schema.name ? `${children} AND NOT ${isMatch('c')}` : children)) > 0;
      },
      delete: () => sql.execute(`DELETE FROM ${table} AS p WHERE ${isMatch('p')}`),
    };
  }

  /**
   * The `counter` of each staged row that has its equal in the table. Of several, the first match, one to one.
   * A blank that would get a default equals that, or any value if the default is a time or a serial number.
   */
  async *placesOfMatches(
    columns: TableColumn[],
    counter: string,
    among?: { column: string; ebatches: number[] },
  ): AsyncGenerator<number[]> {
    const isAmong = among ? `${quote(among.column)} IN (${among.ebatches.join()})` : 'true';
    const defaulted = columns.filter(({ notNull, fallback }) => notNull && fallback);
    for (const { name, fallback } of defaulted.filter((it) => CONSTANT.test(it.fallback!)))
      await this.sql.execute(`UPDATE ${this.name} SET ${quote(name)} = ${fallback} WHERE ${quote(name)} IS NULL`);

    // Rows with the same blanks are compared together. A row's pattern has a 1 for each of `defaulted` that is blank.
    const digits = defaulted.map(({ name }) => `CASE WHEN ${quote(name)} IS NULL THEN '1' ELSE '0' END`);
    const pattern = ["CAST('' AS text)", ...digits].join(' || ');
    const patterns = await this.sql.query<{ blanks: string }>(`SELECT DISTINCT ${pattern} AS blanks FROM ${this.name}`);
    for (const { blanks } of patterns) {
      const compared = columns.filter((column) => blanks[defaulted.indexOf(column)] !== '1');
      const { named, values } = asTexts(compared.map(({ name }) => name));
      const lists = await this.sql.query<{ places: string }>(
        `SELECT string_agg(CAST(place AS text), ',') AS places
         FROM (SELECT ${values}, place, row_number() OVER (PARTITION BY ${values} ORDER BY place) AS nth
           FROM (SELECT ${named}, ${quote(counter)} AS place FROM ${this.name} WHERE ${pattern} = '${blanks}') texts) staged
         JOIN (SELECT ${values}, count(*) AS copies
           FROM (SELECT ${named} FROM ${this.table} WHERE ${isAmong}) texts GROUP BY ${values}) loaded USING (${values})
         WHERE nth <= copies GROUP BY place / 10000`,
      );
      for (const { places } of lists) yield places.split(',').map(Number);
    }
  }

  async drop(): Promise<void> {
    await this.sql.execute(`DROP TABLE ${this.name}`);
  }
}

/** Not every type can be compared, but its text can. A blank has been loaded both as NULL and as empty text. */
function asTexts(columns: string[]): { named: string; values: string } {
  const texts = [...columns.map((name) => `coalesce(CAST(${quote(name)} AS text), '')`), "CAST('' AS text)"];
  return {
    named: texts.map((text, at) => `${text} AS v${at}`).join(', '),
    values: texts.map((_, at) => `v${at}`).join(', '),
  };
}
