import type { TableColumn, Value } from '../driver/tables';

const SPECIAL = /[\\\t\n\r]/;
const ESCAPES: Record<string, string> = { '\\': '\\\\', '\t': '\\t', '\n': '\\n', '\r': '\\r' };

/** As text, money is read by the server's locale. Only a cast from a number is safe, and COPY has none. */
export function holdsMoney({ type, elementKind }: TableColumn): boolean {
  return type === 'money' || elementKind === 'decimal';
}

/** The SQL that reads text as a column's type. That has no length, since a cast would cut a long value short. */
export function cast(text: string, column: TableColumn): string {
  return holdsMoney(column) ? `${text}::${numberType(column)}::${column.type}` : `${text}::${column.type}`;
}

/** The SQL for text that `cast` turns into exactly the same value. */
export function exactText(value: string, column: TableColumn): string {
  return holdsMoney(column) ? `${value}::${numberType(column)}::text` : `${value}::text`;
}

function numberType({ kind }: TableColumn): string {
  return kind === 'array' ? 'numeric[]' : 'numeric';
}

export function copyText(value: Value): string {
  if (value === null) return '\\N';
  return SPECIAL.test(value) ? value.replaceAll(/[\\\t\n\r]/g, (special) => ESCAPES[special]!) : value;
}
