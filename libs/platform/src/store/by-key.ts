import type { EntityManager, EntityMetadata, EntityTarget, FindOneOptions, ObjectLiteral } from 'typeorm';
import { inParts } from '../in-parts';

// For what every checkpoint does. Building a query takes TypeORM several times as long as running it, and it writes
// numbers into the text, so no statement could be prepared twice. These use only its mapping of columns.

const RECORDS_PER_INSERT = 200;

type Column = EntityMetadata['columns'][number];

export async function findByKey<Record extends ObjectLiteral>(
  db: EntityManager,
  entity: EntityTarget<Record>,
  key: Partial<Record>,
  { lock }: Pick<FindOneOptions, 'lock'> = {},
): Promise<Record | undefined> {
  const { table, columns, driver, where, values } = statement(db, entity);
  const sql = `SELECT * FROM ${table} WHERE ${where(key)}${lock ? ' FOR UPDATE' : ''}`;
  const [row] = await db.query<ObjectLiteral[]>(sql, values);
  const hydrated = (column: Column): unknown => driver.prepareHydratedValue(row![column.databaseName], column);
  return row && (Object.fromEntries(columns.map((column) => [column.propertyName, hydrated(column)])) as Record);
}

/** Says whether there was such a row. */
export async function updateByKey<Record extends ObjectLiteral>(
  db: EntityManager,
  entity: EntityTarget<Record>,
  key: Partial<Record>,
  changes: Partial<Record>,
): Promise<boolean> {
  const { table, set, where, values } = statement(db, entity);
  const sql = `UPDATE ${table} SET ${set(changes)} WHERE ${where(key)}`;
  return Boolean((await db.queryRunner!.query(sql, values, true)).affected);
}

/** Passes over a record whose key is taken. */
export async function insertNew<Record extends ObjectLiteral>(
  db: EntityManager,
  entity: EntityTarget<Record>,
  records: Record[],
): Promise<void> {
  for (const some of inParts(records, RECORDS_PER_INSERT)) {
    const { table, columns, parameter, values } = statement(db, entity);
    const rows = some.map((record) => `(${columns.map((column) => parameter(column, record)).join(', ')})`);
    const names = columns.map(({ databaseName }) => `"${databaseName}"`).join(', ');
    await db.query(`INSERT INTO ${table} (${names}) VALUES ${rows.join(', ')} ON CONFLICT DO NOTHING`, values);
  }
}

/** The parts of one statement. Asking for a part adds its parameters to `values`. */
function statement(db: EntityManager, entity: EntityTarget<ObjectLiteral>) {
  const { driver } = db.dataSource;
  const { tableName, columns } = db.dataSource.getMetadata(entity);
  const values: unknown[] = [];
  const parameter = (column: Column, record: ObjectLiteral): string =>
    driver.createParameter('', values.push(driver.preparePersistentValue(record[column.propertyName], column)) - 1);
  const equations = (record: ObjectLiteral, counts: (property: string) => boolean): string[] =>
    columns
      .filter(({ propertyName }) => counts(propertyName))
      .map((column) => `"${column.databaseName}" = ${parameter(column, record)}`);
  const set = (changes: ObjectLiteral): string => equations(changes, (it) => changes[it] !== undefined).join(', ');
  // An undefined part of a key matches no row. Left out, it would match them all.
  const where = (key: ObjectLiteral): string => equations(key, (it) => it in key).join(' AND ');
  return { table: `"${tableName}"`, columns, driver, values, parameter, set, where };
}
