import { randomBytes } from 'node:crypto';
import type { Variable_Type } from '#contracts/job';
import { InvalidError } from '#platform/errors';
import { fold } from '#platform/names/names';
import type { Cell } from '#platform/rows/cell';
import { settingsOf } from '#platform/values/settings';
import { EBATCH } from '../batches/ebatch';
import {
  quote,
  quoteAll,
  type CreatedKind,
  type Database,
  type Dialect,
  type TableSchema,
} from '../databases/database';
import type { Destination, Load } from './load';
import { indexOfName, type Source } from './sources';

const DECLARED: Record<Variable_Type, CreatedKind | undefined> = {
  UNSPECIFIED: undefined,
  STRING: 'text',
  INTEGER: 'integer',
  REAL: 'real',
  LOGICAL: 'boolean',
  DATE_TIME: 'timestamp',
  VARIANT: 'json',
};
/** Each holds the values of those before it. */
const NUMBERS: CreatedKind[] = ['integer', 'real', 'decimal'];

/** The table that a destination gets if it has none. A field that `mapping` uses goes only where that puts it. */
export async function designTable(
  load: Load,
  destination: Destination,
  all: Source[],
  dialect: Dialect,
): Promise<TableSchema> {
  const mapped = new Set(all.flatMap(({ setting, uses }) => (setting ? uses : [])));
  const sources = all
    .filter(({ setting, field }) => setting || !mapped.has(field!.index))
    .sort((a, b) => (a.uses[0] ?? Number.MAX_SAFE_INTEGER) - (b.uses[0] ?? Number.MAX_SAFE_INTEGER));
  const kinds = await kindsOf(load, destination, sources);
  const names = sources.map(({ column }) => column);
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
  const key = destination.key.flatMap(
    (name) => names[indexOfName(names, name, `${destination.where}.key`) ?? -1] ?? [],
  );
  return {
    name: destination.table,
    columns: names.map((name, i) => {
      const kind = kinds[i]!;
      return { name, kind, type: dialect.types[kind], notNull: key.includes(name), fallback: null, generated: false };
    }),
    uniqueKeys: key.length > 0 ? [key] : [],
  };
}

export async function createTable(db: Database, { name, columns, uniqueKeys }: TableSchema): Promise<void> {
  const table = db.dialect.quoteTable(name);
  const definitions = [
    ...columns.map((column) => `${quote(column.name)} ${column.type}${column.notNull ? ' NOT NULL' : ''}`),
    ...uniqueKeys.map((key) => `${db.dialect.keyConstraint} (${quoteAll(key)})`),
  ];
  await db.query(`CREATE TABLE ${table} (${definitions.join(', ')})`);
  if (columns.some((column) => column.name === EBATCH)) {
    await db.query(`CREATE INDEX ${EBATCH}_${randomBytes(6).toString('hex')} ON ${table} (${EBATCH})`);
  }
}

/** Text is never taken for a number or a date, since 01234 may be a postcode. */
async function kindsOf({ source: { input } }: Load, { rows }: Destination, sources: Source[]): Promise<CreatedKind[]> {
  const types = new Map(Object.entries(input.types).map(([name, type]) => [fold(name), DECLARED[type]]));
  const declared = sources.map(
    ({ column, field }) => types.get(fold(column)) ?? (field && types.get(fold(field.name))),
  );
  const { dateFormat, timeZone } = settingsOf(input);
  const kinds = declared.map((kind) => (kind === 'timestamp' && timeZone ? 'instant' : kind));
  const isOpen = (i: number): boolean => (declared[i] ? kinds[i] === 'timestamp' : kinds[i] !== 'text');

  for await (const batch of rows?.() ?? []) {
    for (const [i, source] of sources.entries()) {
      for (let at = 0; at < batch.length && isOpen(i); at++) {
        const cell = source.read(batch[at]!.cells);
        if (cell === null || cell === '') continue;
        if (!declared[i]) kinds[i] = widen(kinds[i], kindOf(cell));
        else if (typeof cell === 'string' && dateFormat.readings(cell)?.time?.offset !== undefined)
          kinds[i] = 'instant';
      }
    }
    if (!sources.some((_, i) => isOpen(i))) break;
  }
  return kinds.map((kind) => kind ?? 'text');
}

function kindOf(cell: NonNullable<Cell>): CreatedKind {
  if (typeof cell === 'string') return 'text';
  if (typeof cell === 'boolean') return 'boolean';
  if (typeof cell === 'number') return Number.isSafeInteger(cell) ? 'integer' : 'real';
  if (/^-?\d{1,18}$/.test(cell.json)) return 'integer';
  return /^[-\d]/.test(cell.json) ? 'decimal' : 'json';
}

function widen(before: CreatedKind | undefined, next: CreatedKind): CreatedKind {
  if (!before || before === next) return next;
  const ranks = [NUMBERS.indexOf(before), NUMBERS.indexOf(next)];
  return ranks.includes(-1) ? 'text' : NUMBERS[Math.max(...ranks)]!;
}
