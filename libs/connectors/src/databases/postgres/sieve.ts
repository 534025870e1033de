import { escapeLiteral } from 'pg';
import { quote } from '../driver/sql';
import type { TableColumn, Written } from '../driver/tables';
import type { Connection } from './connection';
import { quoteTable } from './dialect';
import { cast } from './values';

export interface Sifting {
  /** Sieves that are used in turns need different names. */
  name: string;
  table: string;
  /** Their values are staged as the texts c0, c1 and so on. */
  columns: TableColumn[];
  /** More staged texts, which follow those. */
  extras?: string[];
  /**
   * PL/pgSQL that writes the staged rows that the SQL `rows` gives. It sets `taken` to their number, and may add to
   * `refused` once nothing can fail any more.
   */
  write: (rows: string) => string;
  /** SQL for the failure of a row as JSON, where `write` knows better than the error's own message. */
  failure?: string;
}

/**
 * Writes rows through a staging table, and has the server find the bad ones without a round trip for each. It tries a
 * range of rows at a time, halving the range after a failure and doubling it after a success. So a rare bad row costs
 * a few tries, and a file of nothing else one try for each row.
 */
export class Sieve {
  private readonly staging: string;
  private readonly routine: string;
  private isReady = false;

  constructor(
    private readonly connection: Connection,
    private readonly sifting: Sifting,
  ) {
    this.staging = `pg_temp.rowcall_${sifting.name}_rows`;
    this.routine = `pg_temp.rowcall_${sifting.name}`;
  }

  /** `lines` are in the text format of COPY. */
  async write(lines: string[]): Promise<Written> {
    const { connection, staging } = this;
    await connection.query(this.isReady ? `TRUNCATE ${staging}` : this.definition());
    this.isReady = true;
    const staged = await connection.copy(
      `COPY ${staging} FROM STDIN`,
      lines.map((line, index) => `${index}\t${line}`),
    );
    if (typeof staged !== 'number') throw staged;
    return (await connection.query<Written>(`SELECT written AS rows, refused FROM ${this.routine}($1)`, [staged]))[0]!;
  }

  private definition(): string {
    const { staging } = this;
    const { columns, extras = [], write, failure = 'NULL' } = this.sifting;
    const table = quoteTable(this.sifting.table);
    // An error does not say which value was wrong, so those of a refused row are tried one by one.
    const probes = columns.map(
      (column, i) => `culprit := ${escapeLiteral(`Column "${column.name}": `)};
        SELECT ${cast(`c${i}`, column)} INTO probe.${quote(column.name)} FROM ${staging} WHERE place = rowcall.start;`,
    );
    // A policy refuses a row with the same error as a missing privilege gives. A view may hide a table that has policies.
    const hasPolicies = `EXISTS (SELECT FROM pg_class
      WHERE oid = ${escapeLiteral(table)}::regclass AND (relkind = 'v' OR row_security_active(oid)))`;
    const body = `
      #variable_conflict use_column
      <<rowcall>>
      DECLARE start int := 0; size int := total; taken int; detail text; subject text; culprit text; probe ${table}%ROWTYPE;
      BEGIN
        written := 0; refused := '{}';
        WHILE start < total LOOP
          size := least(size, total - start);
          BEGIN
            ${write(`(SELECT * FROM ${staging} WHERE place >= rowcall.start AND place < rowcall.start + rowcall.size)`)};
            written := written + taken; start := start + size; size := size * 2;
          EXCEPTION WHEN data_exception OR integrity_constraint_violation OR cardinality_violation OR plpgsql_error
            OR program_limit_exceeded OR with_check_option_violation OR insufficient_privilege THEN
            IF SQLSTATE = '42501' AND NOT ${hasPolicies} THEN RAISE; END IF;
            -- Only smaller ranges need an index, and filling one slows every row.
            IF size = total THEN CREATE INDEX IF NOT EXISTS rowcall_${this.sifting.name}_places ON ${staging} (place); END IF;
            IF size > 1 THEN size := size / 2; CONTINUE; END IF;
            GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, subject = TABLE_NAME;
            culprit := '';
            IF SQLSTATE LIKE '22%' THEN
              BEGIN ${probes.join(' ')} culprit := ''; EXCEPTION WHEN OTHERS THEN NULL; END;
            END IF;
            refused := array_append(refused, jsonb_build_object('index', start) || coalesce(${failure}, jsonb_build_object(
              'code', CASE SQLSTATE WHEN '23505' THEN 'CONFLICT' ELSE 'REFUSED' END,
              'message', left(culprit || SQLERRM || CASE WHEN SQLSTATE IN ('23503', '23505') THEN '. ' || detail ELSE '' END, 500))));
            start := start + 1;
          END;
        END LOOP;
      END`;
    const texts = [...columns.map((_, i) => `c${i}`), ...extras].map((name) => `${name} text`);
    return `
      DROP TABLE IF EXISTS ${staging};
      CREATE TABLE ${staging} (place int, ${texts.join(', ')}) ON COMMIT DROP;
      CREATE OR REPLACE FUNCTION ${this.routine}(total int, OUT written int, OUT refused jsonb[])
        LANGUAGE plpgsql SET jit = off AS ${escapeLiteral(body)}`;
  }
}
