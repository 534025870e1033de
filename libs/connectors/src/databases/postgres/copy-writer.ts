import { escapeLiteral } from 'pg';
import { orDefault, quote, quoteAll } from '../driver/sql';
import type { Insertion, TableColumn, Value, Writer, Written } from '../driver/tables';
import { quoteTable } from './dialect';
import type { Connection } from './connection';

const STAGING = 'pg_temp.rowcall_staging';
const SPECIAL = /[\\\t\n\r]/;
const ESCAPES: Record<string, string> = { '\\': '\\\\', '\t': '\\t', '\n': '\\n', '\r': '\\r' };

/**
 * Copies rows straight into the table. Where that fails, for a bad row or a conflict, the same rows go to a staging
 * table, and the server sifts them from there without a round trip for each.
 */
export class CopyWriter implements Writer<string> {
  private readonly target: string;
  private isStagingReady = false;

  constructor(
    private readonly connection: Connection,
    private readonly insertion: Insertion,
  ) {
    this.target = `${quoteTable(insertion.table)} (${quoteAll(insertion.columns.map(({ name }) => name))})`;
  }

  encode(values: Value[], arePlain: boolean): string {
    return (arePlain && !values.includes(null) ? values : values.map(copyText)).join('\t');
  }

  async write(lines: string[]): Promise<Written> {
    if (this.insertion.columns.some(holdsMoney)) return this.sift(lines);
    await this.connection.query('SAVEPOINT chunk');
    const copied = await this.connection.copy(this.target, lines);
    if (typeof copied === 'number') {
      await this.connection.query('RELEASE chunk');
      return { rows: copied, refused: [] };
    }
    await this.connection.query('ROLLBACK TO chunk; RELEASE chunk');
    return this.sift(lines);
  }

  private async sift(lines: string[]): Promise<Written> {
    await this.connection.query(this.isStagingReady ? `TRUNCATE ${STAGING}` : this.stagingSql());
    this.isStagingReady = true;
    const staged = await this.connection.copy(
      STAGING,
      lines.map((line, index) => `${index}\t${line}`),
    );
    if (typeof staged !== 'number') throw staged;
    const [written] = await this.connection.query<Written>(
      'SELECT written AS rows, refused FROM pg_temp.rowcall_sift($1)',
      [staged],
    );
    return written!;
  }

  /**
   * The function inserts a range of rows at a time, halving it after a failure and doubling it after a success. A rare
   * bad row costs a few tries, and a file of nothing else one try for each row. A key that occurs twice in a range
   * fails an update, so the range is split and the later row wins.
   */
  private stagingSql(): string {
    const { table, columns } = this.insertion;
    // The types have no length: a cast would cut a long value short, where the insert refuses it.
    const values = columns.map((column, i) => orDefault(cast(`c${i}`, column), column));
    // An insert does not say which value was wrong, so those of a refused row are tried one by one.
    const probes = columns.map(
      ({ name }, i) => `culprit := ${escapeLiteral(`Column "${name}": `)};
        SELECT ${cast(`c${i}`, columns[i]!)} INTO probe.${quote(name)} FROM ${STAGING} WHERE place = start;`,
    );
    const body = `
      #variable_conflict use_column
      DECLARE start int := 0; size int := total; inserted int; detail text; culprit text; probe ${quoteTable(table)}%ROWTYPE;
      BEGIN
        written := 0; refused := '{}';
        WHILE start < total LOOP
          size := least(size, total - start);
          BEGIN
            INSERT INTO ${this.target} SELECT ${values.join(', ')} FROM ${STAGING}
              WHERE place >= start AND place < start + size ORDER BY place ${conflictClause(this.insertion)};
            GET DIAGNOSTICS inserted = ROW_COUNT;
            written := written + inserted; start := start + size; size := size * 2;
          EXCEPTION WHEN data_exception OR integrity_constraint_violation OR cardinality_violation OR plpgsql_error
            OR program_limit_exceeded THEN
            IF size > 1 THEN size := size / 2; CONTINUE; END IF;
            GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
            culprit := '';
            IF SQLSTATE LIKE '22%' THEN
              BEGIN ${probes.join(' ')} culprit := ''; EXCEPTION WHEN OTHERS THEN NULL; END;
            END IF;
            refused := array_append(refused, json_build_object(
              'index', start,
              'code', CASE SQLSTATE WHEN '23505' THEN 'CONFLICT' ELSE 'REFUSED' END,
              'message', left(culprit || SQLERRM || CASE WHEN SQLSTATE IN ('23503', '23505') THEN '. ' || detail ELSE '' END, 500)));
            start := start + 1;
          END;
        END LOOP;
      END`;
    return `
      DROP TABLE IF EXISTS ${STAGING};
      CREATE TABLE ${STAGING} (place int PRIMARY KEY, ${columns.map((_, i) => `c${i} text`).join(', ')}) ON COMMIT DROP;
      CREATE OR REPLACE FUNCTION pg_temp.rowcall_sift(total int, OUT written int, OUT refused json[])
        LANGUAGE plpgsql AS ${escapeLiteral(body)}`;
  }
}

/** As text, money is read by the server's locale. Only a cast from a number is safe, and COPY has none. */
function holdsMoney({ type, elementKind }: TableColumn): boolean {
  return type === 'money' || elementKind === 'decimal';
}

function cast(text: string, column: TableColumn): string {
  const number = column.kind === 'array' ? 'numeric[]' : 'numeric';
  return holdsMoney(column) ? `${text}::${number}::${column.type}` : `${text}::${column.type}`;
}

function copyText(value: Value): string {
  if (value === null) return '\\N';
  return SPECIAL.test(value) ? value.replaceAll(/[\\\t\n\r]/g, (special) => ESCAPES[special]!) : value;
}

function conflictClause({ onConflict }: Insertion): string {
  if (!onConflict) return '';
  const changes = onConflict.overwrite.map((name) => `${quote(name)} = excluded.${quote(name)}`).join(', ');
  return `ON CONFLICT (${quoteAll(onConflict.key)}) DO ${changes ? `UPDATE SET ${changes}` : 'NOTHING'}`;
}
