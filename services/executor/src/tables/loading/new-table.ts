import { InvalidError } from '#platform/errors';
import { Columns } from '#rows/columns';
import { fold } from '#rows/names';
import { EBATCH } from './ebatch';
import type { Database } from '#connectors/databases/driver/database';
import type { TableSchema } from '#connectors/databases/driver/tables';
import { kindsOf } from './column-kinds';
import type { Destination, Load } from './load';
import type { Filler } from './fillers';

/** The table that a destination gets if it has none. A field that `mapping` uses goes only where that puts it. */
export async function designTable(
  load: Load,
  destination: Destination,
  all: Filler[],
  dialect: Database['dialect'],
): Promise<TableSchema> {
  const mapped = new Set(all.flatMap(({ setting, uses }) => (setting ? uses : [])));
  const fillers = all
    .filter(({ setting, field }) => setting || !mapped.has(field!.index))
    .sort((a, b) => (a.uses[0] ?? Number.MAX_SAFE_INTEGER) - (b.uses[0] ?? Number.MAX_SAFE_INTEGER));
  const kinds = await kindsOf(load, destination, fillers);
  const names = fillers.map(({ column }) => column);
  if (load.ebatch && !names.some((name) => fold(name) === EBATCH)) {
    names.push(EBATCH);
    kinds.push('integer');
  }
  const tooLong = [...destination.table.split('.'), ...names].find(
    (it) => Buffer.byteLength(it) > dialect.maxNameBytes,
  );
  if (tooLong) {
    throw new InvalidError(
      `${destination.where}: "${tooLong}" is longer than the ${dialect.maxNameBytes} bytes that a name can have.`,
    );
  }
  const keys = names.map((name) => dialect.nameKey(name));
  const twin = keys.findIndex((it, i) => keys.indexOf(it) < i);
  if (twin >= 0) {
    throw new InvalidError(
      `${destination.where}: the database cannot tell "${names[keys.indexOf(keys[twin]!)]}" from "${names[twin]}". ` +
        `Rename one, or leave it out, with ${destination.where}.fields.`,
    );
  }
  const key = destination.key.flatMap((name) => new Columns(names).find(name, `${destination.where}.key`)?.name ?? []);
  return {
    name: destination.table,
    columns: names.map((name, i) => {
      const kind = kinds[i]!;
      return { name, kind, type: dialect.types[kind], notNull: key.includes(name), fallback: null, generated: false };
    }),
    uniqueKeys: key.length > 0 ? [key] : [],
  };
}
