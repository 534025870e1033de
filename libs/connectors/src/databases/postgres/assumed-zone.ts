import type { Connection } from './connection';

// A zone with summer time can be at UTC today, so the whole year is looked at.
const ZONE_UNLESS_UTC = `
  SELECT current_setting('TimeZone') AS zone FROM generate_series(0, 11) AS months
  WHERE extract(timezone FROM now() + make_interval(months => months)) <> 0 LIMIT 1`;
const IS_INSTANT = `
  SELECT parameter_types[$1] = 'timestamptz'::regtype AS instant FROM pg_prepared_statements WHERE name = 'rowcall_input'`;

/** See `Database.zoneAssumedFor`. The server is asked throughout, since it reads many more spellings than we do. */
export async function zoneAssumedFor(
  connection: Connection,
  sql: string,
  values: string[],
  index: number,
): Promise<string | undefined> {
  const [local] = await connection.query<{ zone: string }>(ZONE_UNLESS_UTC);
  if (!local) return undefined;
  await connection.query('BEGIN READ ONLY');
  const assumed = (await isInstant(connection, sql, index)) && (await dependsOnZone(connection, values[index]!));
  await connection.query('ROLLBACK');
  return assumed ? local.zone : undefined;
}

async function isInstant(connection: Connection, sql: string, index: number): Promise<boolean> {
  // The extended protocol takes one statement, so none can follow that ends the read-only transaction.
  await connection.run({ text: `PREPARE rowcall_input AS ${sql}`, queryMode: 'extended' });
  const [parameter] = await connection.query<{ instant: boolean | null }>(IS_INSTANT, [index + 1]);
  await connection.query('DEALLOCATE rowcall_input');
  return parameter?.instant === true;
}

async function dependsOnZone(connection: Connection, value: string): Promise<boolean> {
  const readings = new Set<string>();
  for (const hours of [0, 1]) {
    await connection.query(`SET LOCAL TIME ZONE ${hours}`);
    const sql = 'SELECT extract(epoch FROM $1::timestamptz)::text AS epoch';
    for (const { epoch } of await connection.query<{ epoch: string }>(sql, [value])) readings.add(epoch);
  }
  return readings.size > 1;
}
