import { types, type CustomTypesConfig } from 'pg';
import type { Cell } from '#rows/cell';
import { exactNumber, type Selection } from '../driver/database';
import type { ColumnKind } from '../driver/tables';
import type { Connection } from './connection';

const ROWS_PER_FETCH = 2000;
// It leaves out infinity, and years before 1 or after 9999.
const INSTANT = /^(\d{4}-\d\d-\d\d) ([\d:]{8})(\.\d+)?([+-])(\d\d)(?::(\d\d))?(?::(\d\d))?$/;
const { builtins } = types;

const KINDS = new Map<number, ColumnKind>([
  [builtins.INT2, 'integer'],
  [builtins.INT4, 'integer'],
  [builtins.INT8, 'integer'],
  [builtins.FLOAT4, 'real'],
  [builtins.FLOAT8, 'real'],
  [builtins.NUMERIC, 'decimal'],
  [builtins.BOOL, 'boolean'],
  [builtins.DATE, 'date'],
  [builtins.TIMESTAMP, 'timestamp'],
  [builtins.TIMESTAMPTZ, 'instant'],
  [builtins.JSON, 'json'],
  [builtins.JSONB, 'json'],
]);
const CELLS: Partial<Record<ColumnKind, (text: string) => Cell>> = {
  integer: exactNumber,
  real: exactNumber,
  decimal: exactNumber,
  boolean: (text) => text === 't',
  timestamp: isoTime,
  instant: utcTime,
  json: jsonCell,
};
// The driver's own parsers round numbers, and read times in the machine's zone.
const EXACT = { getTypeParser: (type: number) => CELLS[kindOf(type)] ?? String } as CustomTypesConfig;

export async function select(connection: Connection, sql: string, values: string[]): Promise<Selection> {
  await connection.query(`
    BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
    SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = iso_8601;
    SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = hex; SET LOCAL cursor_tuple_fraction = 1`);
  // The extended protocol takes one statement, so none can follow that ends the read-only transaction.
  await connection.run({ text: `DECLARE input NO SCROLL CURSOR FOR ${sql}`, values, queryMode: 'extended' });
  const fetch = () => connection.run({ text: `FETCH ${ROWS_PER_FETCH} FROM input`, rowMode: 'array', types: EXACT });
  const first = await fetch();
  async function* rows(): AsyncGenerator<Cell[][]> {
    for (let page = first; page.rows.length > 0; page = await fetch()) yield page.rows as Cell[][];
  }
  const kinds = first.fields.map(({ dataTypeID }) => kindOf(dataTypeID));
  return { fields: first.fields.map(({ name }) => name), kinds, rows: rows() };
}

function kindOf(type: number): ColumnKind {
  return KINDS.get(type) ?? 'other';
}

/** A line break in JSON can only be white space, and would split a line of JSON Lines. */
function jsonCell(text: string): Cell {
  return { json: text.replaceAll(/[\r\n]+/g, ' ') };
}

function isoTime(text: string): string {
  return text.replace(' ', 'T');
}

/** The query runs in the database's zone, so an instant comes with that zone's offset. It is passed on in UTC. */
function utcTime(text: string): string {
  const [, day, clock, fraction = '', sign, hours, minutes = 0, seconds = 0] = INSTANT.exec(text) ?? [];
  if (!day) return isoTime(text);
  const offsetMs = Number(`${sign}1000`) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
  if (offsetMs === 0) return `${day}T${clock}${fraction}Z`;
  return new Date(Date.parse(`${day}T${clock}Z`) - offsetMs).toISOString().replace('.000', fraction);
}
