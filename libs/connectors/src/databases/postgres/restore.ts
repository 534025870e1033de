import { isStamped, type Stamp } from '../driver/loaded-rows';
import { quote } from '../driver/sql';
import type { Value } from '../driver/tables';
import type { Restoration, UndoLog } from '../driver/undo-log';
import type { Connection } from './connection';
import { quoteTable } from './dialect';
import { cast, exactText } from './values';

/** See `Database.restore`. */
export async function restore(connection: Connection, undo: UndoLog, restoration: Restoration): Promise<Value[][]> {
  const { step, table, key, columns } = restoration;
  const saved = (at: number): string => `(due.saved ->> ${at})`;
  const slots = columns.map((column, at) => {
    const [old, written] = [saved(key.length + at), saved(key.length + columns.length + at)];
    const [name, isChanged] = [quote(column.name), `${old} IS DISTINCT FROM ${written}`];
    // Text depends on settings such as the time zone, so the saved one is read and written again before it is compared.
    const [now, expected] = [`t.${name}`, cast(written, column)].map((value) => exactText(value, column));
    return {
      isChanged,
      set: `${name} = CASE WHEN ${isChanged} THEN ${cast(old, column)} ELSE t.${name} END`,
      isIntact: `(NOT (${isChanged}) OR ${now} COLLATE "C" IS NOT DISTINCT FROM ${expected})`,
    };
  });
  const found = key.map((column, at) => `t.${quote(column.name)} = ${cast(saved(at), column)}`);
  const passedOver = await connection.query<{ key: Value[] }>(
    `WITH due AS MATERIALIZED (
       SELECT saved, place FROM ${undo.table}, jsonb_array_elements(data::jsonb) WITH ORDINALITY AS due (saved, place)
       WHERE step = $1 AND (${slots.map(({ isChanged }) => isChanged).join(' OR ')}) ORDER BY place DESC),
     restored AS (
       UPDATE ${quoteTable(table.name)} t SET ${slots.map(({ set }) => set).join(', ')} FROM due
       WHERE ${[...found, ...slots.map(({ isIntact }) => isIntact)].join(' AND ')} RETURNING due.place)
     SELECT ARRAY[${key.map((_, at) => saved(at)).join(', ')}] AS key FROM due
     WHERE place NOT IN (SELECT place FROM restored)`,
    [step],
  );
  return passedOver.map((row) => row.key);
}

/** See `Database.hasUpdated`. */
export async function hasUpdated(
  connection: Connection,
  undo: UndoLog,
  { step, table, key }: Omit<Restoration, 'columns'>,
  stamp: Stamp,
): Promise<boolean> {
  const found = key.map((column, at) => `t.${quote(column.name)} = ${cast(`(due.saved ->> ${at})`, column)}`);
  const rows = await connection.query(
    `WITH due AS MATERIALIZED (SELECT jsonb_array_elements(data::jsonb) AS saved FROM ${undo.table} WHERE step = $1)
     SELECT 1 FROM due, LATERAL (
       SELECT 1 FROM ${quoteTable(table.name)} t WHERE ${found.join(' AND ')} AND ${isStamped('t', stamp)} LIMIT 1) t`,
    [step],
  );
  return rows.length > 0;
}
