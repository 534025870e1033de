import { hash } from 'node:crypto';
import { escapeLiteral } from 'pg';
import type { Failure } from '#rows/reject';
import { orDefault, quote, quoteAll } from '../driver/sql';
import { BLANK, type TableColumn, type Update, type Value, type Writer, type Written } from '../driver/tables';
import { ROWS_PER_STEP, subjectOf, type UndoLog } from '../driver/undo-log';
import { UPDATE_FAILURES } from '../driver/updates';
import type { Connection } from './connection';
import { quoteTable } from './dialect';
import { Sieve } from './sieve';
import { cast, copyText, exactText } from './values';

/** A column, with its place among a row's values. */
type Slot = TableColumn & { at: number; sql: string };

type Mode = 'optimistic' | 'locking';

/** One statement finds a range of rows, updates them and keeps their old values. */
export class UpdateWriter implements Writer<string> {
  private readonly sieve: Sieve;
  private readonly table: string;
  private readonly key: Slot[];
  private readonly unchanged: Slot[];
  private readonly columns: Slot[];
  /** A temporary table of the keys that have been found so far. */
  private readonly seen: string | undefined;
  private isReady = false;

  constructor(
    private readonly connection: Connection,
    private readonly undo: UndoLog,
    private readonly update: Update,
  ) {
    const { table, key, unchanged, columns, onceAmong } = update;
    let at = 0;
    const slots = (list: TableColumn[]): Slot[] => list.map((it) => ({ ...it, at: at++, sql: `t.${quote(it.name)}` }));
    this.table = quoteTable(table.name);
    [this.key, this.unchanged, this.columns] = [slots(key), slots(unchanged), slots(columns)];
    this.seen = onceAmong && `rowcall_seen_${hash('sha256', onceAmong).slice(0, 12)}`;
    this.sieve = new Sieve(connection, {
      name: 'update',
      table: table.name,
      columns: [...key, ...unchanged, ...columns],
      extras: ['blanks'],
      write: (rows) => this.block(rows),
      failure: `CASE WHEN SQLSTATE = '21000' THEN ${json(UPDATE_FAILURES.ambiguous)}
        WHEN subject = '${this.seen ?? 'rowcall_seen'}' THEN ${json(UPDATE_FAILURES.repeated)} END`,
    });
  }

  /** A blank is staged as NULL, and marked by a 1 at its place in `blanks`. */
  encode(values: Value[], arePlain: boolean): string {
    if (!values.includes(BLANK))
      return `${(arePlain && !values.includes(null) ? values : values.map(copyText)).join('\t')}\t`;
    const blanks = values.map((value) => (value === BLANK ? 1 : 0)).join('');
    return `${values.map((value) => copyText(value === BLANK ? null : value)).join('\t')}\t${blanks}`;
  }

  async write(lines: string[]): Promise<Written> {
    if (this.seen && !this.isReady) {
      const key = quoteAll(this.key.map(({ name }) => name));
      await this.connection.query(`
        CREATE TEMPORARY TABLE IF NOT EXISTS ${this.seen} ON COMMIT DROP AS SELECT ${key} FROM ${this.table} WITH NO DATA;
        CREATE UNIQUE INDEX IF NOT EXISTS ${this.seen}_key ON pg_temp.${this.seen} (${key})`);
    }
    this.isReady = true;
    const written = await this.sieve.write(lines);
    return { ...written, updated: written.rows };
  }

  /**
   * Locking rows before they are updated keeps their old values true, but takes time. So the first try
   * takes no locks, and updates just those versions of the rows that it has read. If another transaction has replaced
   * one, or the role may not read where rows are stored, the range is done again with locks.
   */
  private block(rows: string): string {
    const locking = this.statement(rows, 'locking');
    const optimistic = `${this.statement(rows, 'optimistic')};
      IF taken < wanted THEN RAISE serialization_failure; END IF;
      EXCEPTION WHEN serialization_failure OR insufficient_privilege THEN ${locking}`;
    return `DECLARE failures jsonb[]; wanted int;
      BEGIN
        BEGIN ${this.update.table.isPlain && this.columns.length > 0 ? optimistic : locking}; END;
        refused := refused || failures;
      END`;
  }

  private statement(rows: string, mode: Mode): string {
    const { key, unchanged, columns, table, seen } = this;
    const writes = columns.length > 0;
    const keys = key.map(({ at }) => `k${at}`).join(', ');
    const changes = unchanged.map((it) => `WHEN NOT ${hasValue(it)} THEN ${json(UPDATE_FAILURES.changed(it.name))}`);
    const read = [
      ...(mode === 'optimistic' ? ['t.ctid AS address', 't.xmin AS version'] : []),
      ...key.map(({ sql, at }) => `${sql} AS k${at}`),
      ...columns.map((it) => `${exactText(it.sql, it)} AS old${it.at}`),
      `CASE ${changes.join(' ')} WHEN true THEN NULL::jsonb END AS failure`,
    ];
    const isDue = writes ? `failure IS NULL AND NOT (${columns.map(isBlank).join(' AND ')})` : 'failure IS NULL';
    // LATERAL with OFFSET makes the server look each key up, where a join might read the whole table for every range.
    const steps = [
      `given AS MATERIALIZED (SELECT * FROM ${rows} staged ORDER BY place)`,
      `found AS MATERIALIZED (SELECT *, ${isDue} AS due FROM given g, LATERAL (
        SELECT ${read.join(', ')} FROM ${table} t WHERE ${key.map((it) => `${it.sql} = ${staged(it)}`).join(' AND ')}
        OFFSET 0 ${writes && mode === 'locking' ? 'FOR NO KEY UPDATE' : ''}) existing)`,
      ...(seen ? [`noted AS (INSERT INTO pg_temp.${seen} SELECT ${keys} FROM found)`] : []),
      ...(writes ? this.writing(mode) : ['updated AS (SELECT place FROM found WHERE due)']),
    ];
    // A subquery that gives two rows raises an error, which splits a range whose keys repeat or find several rows.
    const repeats =
      this.update.table.isView || !seen
        ? `(SELECT 0 FROM found GROUP BY ${keys} HAVING count(*) > 1 UNION ALL SELECT 0)`
        : '0';
    return `WITH ${steps.join(', ')}
      SELECT (SELECT count(*) FROM updated) + ${repeats}, (SELECT count(*) FROM found WHERE due), ARRAY(
        SELECT jsonb_build_object('index', place) || failure FROM (
          SELECT place, failure FROM found WHERE failure IS NOT NULL
          UNION ALL SELECT place, ${json(UPDATE_FAILURES.notFound)}
            FROM (SELECT place FROM given EXCEPT SELECT place FROM found) missing
            WHERE (SELECT count(*) FROM found) < rowcall.size OR ${Boolean(this.update.table.isView)}
          UNION ALL SELECT place, ${json(UPDATE_FAILURES.vetoed)}
            FROM (SELECT place FROM found WHERE due EXCEPT SELECT place FROM updated) vetoed
            WHERE (SELECT count(*) FROM updated) < rowcall.size OR ${Boolean(this.update.table.isView)}) failed)
      INTO taken, wanted, failures`;
  }

  private writing(mode: Mode): string[] {
    const { key, columns, table, update } = this;
    const sets = columns.map(
      (it) => `${quote(it.name)} = CASE WHEN ${isBlank(it)} THEN ${it.sql} ELSE ${orDefault(staged(it), it)} END`,
    );
    const saved = [
      ...key.map((it) => exactText(`g.k${it.at}`, it)),
      ...columns.map(({ at }) => `g.old${at}`),
      ...columns.map((it) => `CASE WHEN ${isBlank(it)} THEN g.old${it.at} ELSE ${exactText(it.sql, it)} END`),
    ];
    const isFound =
      mode === 'optimistic'
        ? ['t.ctid = g.address', 't.xmin = g.version']
        : key.map(({ sql, at }) => `${sql} = g.k${at}`);
    // Counting makes the server find all rows first. Otherwise a repeated key would miss the row that was just updated.
    const updated = `updated AS (UPDATE ${table} t SET ${sets.join(', ')} FROM found g
      WHERE (SELECT count(*) FROM found) > 0 AND g.due AND ${isFound.join(' AND ')}
      RETURNING g.place, ARRAY[${saved.map((text) => `${text} COLLATE "C"`).join(', ')}] AS saved)`;
    if (!update.ebatch) return [updated];
    return [
      updated,
      `kept AS (${this.undo.insert} SELECT ${update.ebatch}, ${escapeLiteral(subjectOf(update))}, count(*), json_agg(saved)::text
        FROM updated GROUP BY place / ${ROWS_PER_STEP} ORDER BY place / ${ROWS_PER_STEP})`,
    ];
  }
}

function staged(slot: Slot): string {
  return cast(`g.c${slot.at}`, slot);
}

function isBlank({ at }: Slot): string {
  return `substr(g.blanks, ${at + 1}, 1) = '1'`;
}

/** Types that may have no equality are compared by their text. */
function hasValue(slot: Slot): string {
  const as = slot.kind === 'json' ? '::jsonb' : slot.kind === 'array' || slot.kind === 'other' ? '::text' : '';
  return `(CASE WHEN ${isBlank(slot)} THEN coalesce(${slot.sql}::text, '') = ''
    ELSE ${slot.sql}${as} IS NOT DISTINCT FROM ${staged(slot)}${as} END)`;
}

function json(failure: Failure): string {
  return `${escapeLiteral(JSON.stringify(failure))}::jsonb`;
}
