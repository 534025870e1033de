import type { Sql } from '../driver/sql';
import type { ColumnKind, ForeignKey, TableSchema } from '../driver/tables';

/** A declared type is free text. The first match decides, as it does for SQLite's own affinities. */
const KINDS: [RegExp, ColumnKind][] = [
  [/INT/i, 'integer'],
  [/CHAR|CLOB|TEXT|^ANY$|^$/i, 'text'],
  [/REAL|FLOA|DOUB/i, 'real'],
  [/NUM|DEC/i, 'decimal'],
  [/BOOL/i, 'boolean'],
  [/TIMESTAMPTZ|WITH TIME ZONE/i, 'instant'],
  [/DATETIME|TIMESTAMP/i, 'timestamp'],
  [/DATE/i, 'date'],
  [/JSON/i, 'json'],
];

interface ColumnInfo {
  name: string;
  type: string;
  notnull: number;
  dflt_value: string | null;
  pk: number;
  hidden: number;
}

export function kindOf(declaredType: string): ColumnKind {
  return KINDS.find(([pattern]) => pattern.test(declaredType))?.[1] ?? 'other';
}

export async function describe(db: Sql, table: string): Promise<TableSchema | undefined> {
  const [found] = await db.query<{ name: string; strict: number; type: string }>(
    `SELECT name, strict, type FROM pragma_table_list WHERE name = $1 COLLATE NOCASE`,
    [table],
  );
  if (!found) return undefined;
  const columns = await db.query<ColumnInfo>('SELECT * FROM pragma_table_xinfo($1)', [table]);
  const indexes = await db.query<{ origin: string; names: string }>(
    `SELECT origin, (SELECT json_group_array(name) FROM pragma_index_info(list.name)) AS names
     FROM pragma_index_list($1) list WHERE "unique" AND NOT partial`,
    [table],
  );
  // A primary key with no index is the row id, which numbers itself when it is given NULL.
  const rowId = indexes.some(({ origin }) => origin === 'pk') ? undefined : columns.find(({ pk }) => pk > 0);
  return {
    name: found.name,
    isView: found.type === 'view',
    columns: columns.map((column) => ({
      name: column.name,
      // In a strict table, ANY means what no type means elsewhere.
      type: found.strict && /^ANY$/i.test(column.type) ? '' : column.type,
      kind: kindOf(column.type),
      notNull: column.notnull > 0 && column !== rowId,
      fallback: column.dflt_value,
      generated: column.hidden > 0,
    })),
    uniqueKeys: [...indexes.map(({ names }) => JSON.parse(names) as string[]), ...(rowId ? [[rowId.name]] : [])],
  };
}

export async function foreignKeys(db: Sql): Promise<ForeignKey[]> {
  // A key that names no columns of its parent refers to the primary key.
  const keys = await db.query<Record<keyof ForeignKey, string>>(`
    SELECT child.name AS child, parent.name AS parent, json_group_array(link."from") AS childColumns,
      json_group_array(coalesce(link."to", (SELECT name FROM pragma_table_info(parent.name) WHERE pk = link.seq + 1)))
        AS parentColumns
    FROM sqlite_schema child, pragma_foreign_key_list(child.name) link
    JOIN sqlite_schema parent ON parent.type = 'table' AND parent.name = link."table" COLLATE NOCASE
    WHERE child.type = 'table' GROUP BY child.name, link.id`);
  return keys.map((key) => ({
    ...key,
    childColumns: JSON.parse(key.childColumns) as string[],
    parentColumns: JSON.parse(key.parentColumns) as string[],
  }));
}
