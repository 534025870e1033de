import { types } from 'pg';
import type { ColumnKind, TableColumn, TableSchema } from '../driver/tables';
import type { Connection } from './connection';

const { builtins } = types;
/** By the number of a type. */
export const KINDS = new Map<number | null, ColumnKind>([
  [builtins.INT2, 'integer'],
  [builtins.INT4, 'integer'],
  [builtins.INT8, 'integer'],
  [builtins.FLOAT4, 'real'],
  [builtins.FLOAT8, 'real'],
  [builtins.NUMERIC, 'decimal'],
  [builtins.MONEY, 'decimal'],
  [builtins.BOOL, 'boolean'],
  [builtins.DATE, 'date'],
  [builtins.TIMESTAMP, 'timestamp'],
  [builtins.TIMESTAMPTZ, 'instant'],
  [builtins.JSON, 'json'],
  [builtins.JSONB, 'json'],
]);
/** The types whose text PostgreSQL reads by its own settings, without complaint. */
const GUESSED = new Set<number | null>([builtins.MONEY, builtins.DATE, builtins.TIMESTAMP, builtins.TIMESTAMPTZ]);
const CATEGORIES: Record<string, ColumnKind> = { S: 'text', A: 'array' };

// The bits for FOR EACH ROW, BEFORE and INSERT.
const BEFORE_EACH_INSERT = 'tgtype & 7 = 7';

const COLUMNS = `
  WITH RECURSIVE typed AS (
    SELECT attnum, atttypid AS type, atttypmod AS modifier FROM pg_attribute
    WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped
    UNION ALL
    SELECT attnum, typbasetype, typtypmod FROM typed JOIN pg_type ON oid = type WHERE typtype = 'd'
  )
  SELECT attname AS name, format_type(type, -1) AS type, type AS oid, typcategory AS category, attnotnull AS "notNull",
    (SELECT coalesce(nullif(part.typbasetype, 0), part.oid) FROM pg_type part
      WHERE part.oid IN (pg_type.typelem, (SELECT rngsubtype FROM pg_range WHERE rngtypid = type))) AS element,
    CASE WHEN type IN ('bpchar'::regtype, 'varchar'::regtype) AND modifier > 0 THEN modifier - 4 END AS "maxLength",
    attgenerated <> '' OR attidentity = 'a' AS generated,
    CASE WHEN attidentity = '' THEN pg_get_expr(adbin, adrelid)
      ELSE format('nextval(%L)', pg_get_serial_sequence(attrelid::regclass::text, attname)) END AS fallback
  FROM typed
  JOIN pg_type ON pg_type.oid = type AND typtype <> 'd'
  JOIN pg_attribute a ON attrelid = $1 AND a.attnum = typed.attnum
  LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = a.attnum
  ORDER BY a.attnum`;

type CatalogColumn = TableColumn & { oid: number; category: string; element: number | null };

const UNIQUE_KEYS = `
  SELECT ${columnNames('indrelid', '(indkey::int2[])[0:indnkeyatts - 1]')} AS columns FROM pg_index
  WHERE indrelid = $1 AND indisunique AND indimmediate AND indisvalid AND indpred IS NULL AND indexprs IS NULL`;

export const FOREIGN_KEYS = `
  SELECT ${tableName('conrelid')} AS child, ${columnNames('conrelid', 'conkey')} AS "childColumns",
    ${tableName('confrelid')} AS parent, ${columnNames('confrelid', 'confkey')} AS "parentColumns"
  FROM pg_constraint WHERE contype = 'f' AND conparentid = 0`;

export async function describe(connection: Connection, table: string): Promise<TableSchema | undefined> {
  // Reading pg_class sees a table that another transaction has just committed, which a cached name lookup may miss.
  const [found] = await connection.query<Omit<TableSchema, 'columns' | 'uniqueKeys'> & { oid: number }>(
    `SELECT found.oid, ${tableName('found.oid')} AS name, relkind = 'v' AS "isView", relkind = 'r' AND NOT relhassubclass AS "isPlain",
       EXISTS (SELECT FROM pg_trigger WHERE tgrelid = found.oid AND ${BEFORE_EACH_INSERT}) AS "rewritesRows"
     FROM pg_class found JOIN pg_namespace space ON space.oid = relnamespace
     WHERE nspname || '.' || relname = $1 OR (relname = $1 AND nspname = ANY (current_schemas(false)))
     ORDER BY array_position(current_schemas(false), nspname)`,
    [table],
  );
  if (!found) return undefined;
  const { oid, ...schema } = found;
  const columns = await connection.query<CatalogColumn>(COLUMNS, [oid]);
  const keys = await connection.query<{ columns: string[] }>(UNIQUE_KEYS, [oid]);
  return {
    ...schema,
    columns: columns.map(({ oid: type, category, element, ...column }) => ({
      ...column,
      kind: KINDS.get(type) ?? CATEGORIES[category] ?? 'other',
      elementKind: GUESSED.has(element) ? KINDS.get(element) : undefined,
    })),
    uniqueKeys: keys.map((key) => key.columns),
  };
}

function tableName(oid: string): string {
  return `(SELECT n.nspname || '.' || c.relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.oid = ${oid})`;
}

function columnNames(table: string, numbers: string): string {
  return `ARRAY(SELECT attname::text FROM unnest(${numbers}) WITH ORDINALITY AS listed (number, place)
    JOIN pg_attribute ON attrelid = ${table} AND attnum = number ORDER BY place)`;
}
