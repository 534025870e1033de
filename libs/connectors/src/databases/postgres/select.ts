import { types, type CustomTypesConfig } from 'pg';
import { cellJson, type Cell } from '#rows/cell';
import { exactNumber, jsonCell, type SelectedKind, type Selection } from '../driver/database';
import type { Connection } from './connection';
import { KINDS } from './catalog';

const ROWS_PER_FETCH = 2000;
// It leaves out infinity, and years before 1 or after 9999.
const INSTANT = /^(\d{4}-\d\d-\d\d) ([\d:]{8})(\.\d+)?([+-])(\d\d)(?::(\d\d))?(?::(\d\d))?$/;
const { builtins } = types;

const SELECTED_KINDS = new Map<number | null, SelectedKind>([
  ...KINDS,
  // Money is given as the server's locale spells it, which is no number.
  [builtins.MONEY, 'other'],
  [builtins.TIME, 'time'],
  [builtins.UUID, 'uuid'],
  [builtins.BYTEA, 'hex_bytes'],
]);
const CELLS: Partial<Record<SelectedKind, (text: string) => Cell>> = {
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

// The element of each of these types that is an array, or the base of that if it is a domain.
const ELEMENTS = `
  SELECT list.oid AS list, coalesce(nullif(element.typbasetype, 0), element.oid) AS element
  FROM pg_type list JOIN pg_type element ON element.typarray = list.oid WHERE list.oid = ANY ($1) AND element.typdelim = ','`;
const TEXT_ARRAY = 1009;

type Elements = string | null | Elements[];

export async function select(connection: Connection, sql: string, values: string[]): Promise<Selection> {
  await connection.query(`
    BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
    SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = iso_8601;
    SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = hex; SET LOCAL cursor_tuple_fraction = 1`);
  // The extended protocol takes one statement, so none can follow that ends the read-only transaction.
  await connection.run({ text: `DECLARE input NO SCROLL CURSOR FOR ${sql}`, values, queryMode: 'extended' });
  const fetch = () => connection.run({ text: `FETCH ${ROWS_PER_FETCH} FROM input`, rowMode: 'array', types: EXACT });
  const first = await fetch();
  const fieldTypes = first.fields.map(({ dataTypeID }) => dataTypeID);
  const lists = await connection.query<{ list: number; element: number }>(ELEMENTS, [fieldTypes]);
  const elements = new Map(lists.map(({ list, element }) => [list, element]));
  const arrays = fieldTypes.flatMap((type, at) =>
    elements.has(type) ? { at, read: arrayReader(elements.get(type)!) } : [],
  );
  async function* rows(): AsyncGenerator<Cell[][]> {
    for (let page = first; page.rows.length > 0; page = await fetch()) {
      const cells = page.rows as Cell[][];
      for (const { at, read } of arrays) for (const row of cells) row[at] &&= read(row[at] as string);
      yield cells;
    }
  }
  const kinds = fieldTypes.map((type) => (elements.has(type) ? 'array' : kindOf(type)));
  return { fields: first.fields.map(({ name }) => name), kinds, rows: rows() };
}

/** An array becomes a JSON array, whose elements are spelled as they would be in a column of their own. */
function arrayReader(element: number): (text: string) => Cell {
  const split = types.getTypeParser(TEXT_ARRAY as number) as (text: string) => Elements[];
  const read = CELLS[kindOf(element)] ?? String;
  const jsonOf = (value: Elements): string =>
    Array.isArray(value) ? `[${value.map(jsonOf).join(',')}]` : cellJson(value === null ? null : read(value));
  return (text) => ({ json: jsonOf(split(text)) });
}

function kindOf(type: number): SelectedKind {
  return SELECTED_KINDS.get(type) ?? 'other';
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
