import { isStamped, type Stamp } from '../driver/loaded-rows';
import { quote } from '../driver/sql';
import type { Value } from '../driver/tables';
import type { Restoration, UndoLog } from '../driver/undo-log';
import { numbered, type Connection } from './connection';
import { fromSaved, toSaved } from './saved-values';

/** See `Database.restore`. */
export async function restore(connection: Connection, undo: UndoLog, restoration: Restoration): Promise<Value[][]> {
  const { step, table, key, columns } = restoration;
  const slots = columns.map(({ name }, at) => ({
    name: quote(name),
    old: key.length + at,
    now: key.length + columns.length + at,
  }));
  const sets = slots.map(
    ({ name, old, now }) => `${name} = iif($${old + 1} IS $${now + 1}, ${name}, ${fromSaved(`$${old + 1}`)})`,
  );
  const keyValues = key.map((_, at) => fromSaved(`$${at + 1}`));
  const conditions = [
    ...key.map(({ name }, at) => `${quote(name)} = ${keyValues[at]}`),
    ...slots.map(({ name, old, now }) => `($${old + 1} IS $${now + 1} OR ${toSaved(name)} IS $${now + 1})`),
  ];
  const [change, showKey] = await connection.slice((sqlite) => [
    sqlite.prepare(`UPDATE OR ABORT ${quote(table.name)} SET ${sets.join(', ')} WHERE ${conditions.join(' AND ')}`),
    sqlite.prepare(`SELECT ${keyValues.map((value) => `CAST(${value} AS TEXT)`).join(', ')}`).raw(),
  ]);
  const [stored] = await connection.query<{ data: string }>(`SELECT data FROM ${undo.table} WHERE step = $1`, [step]);
  const due = (JSON.parse(stored!.data) as Value[][]).filter((saved) =>
    slots.some(({ old, now }) => saved[old] !== saved[now]),
  );
  const passedOver: Value[][] = [];
  await connection.forEach(due.reverse().map(numbered), (saved) => {
    if (change!.run(saved).changes === 0) passedOver.push(showKey!.get(saved) as Value[]);
  });
  return passedOver;
}

/** See `Database.hasUpdated`. */
export async function hasUpdated(
  connection: Connection,
  undo: UndoLog,
  { step, table, key }: Omit<Restoration, 'columns'>,
  stamp: Stamp,
): Promise<boolean> {
  const found = key.map(({ name }, at) => `t.${quote(name)} = ${fromSaved(`(due.value ->> ${at})`)}`);
  const rows = await connection.query(
    `SELECT 1 FROM ${undo.table} u, json_each(u.data) due CROSS JOIN ${quote(table.name)} t
     WHERE u.step = $1 AND ${found.join(' AND ')} AND ${isStamped('t', stamp)} LIMIT 1`,
    [step],
  );
  return rows.length > 0;
}
