import type { InputFile } from '#contracts/dataset';
import { RowChange } from '#contracts/run';
import type { Database } from '#connectors/databases/driver/database';
import { BLANK, type Value } from '#connectors/databases/driver/tables';
import { InvalidError } from '#platform/errors';
import { decodeRow, rowNumber } from '#rows/block';
import type { Cell } from '#rows/cell';
import { fileFinder } from '#rows/places';
import { ValueError } from '#rows/values/value-error';
import type { RefusedRow } from './load';
import type { Placement } from './placement';
import { unlessUnfit } from './row-converter';

interface Converting {
  placement: Placement;
  convert: (cells: Cell[]) => Value[];
}

/** Looks an update's rows up by their keys, inside a transaction, and writes nothing. It passes over unfit rows. */
export async function lookUp(
  db: Database,
  { placement, convert }: Converting,
  isWanted: (number: number) => boolean,
): Promise<{ found: number; refused: RefusedRow[] }> {
  const update = placement.asUpdate(undefined);
  const finder = db.updater({ ...update, columns: [] });
  const width = update.key.length + update.unchanged.length;
  const result = { found: 0, refused: [] as RefusedRow[] };
  for await (const page of placement.destination.rows?.() ?? []) {
    const rows = page
      .filter((row) => isWanted(rowNumber(row)))
      .map(decodeRow)
      .map(({ cells, ...row }) => ({
        ...row,
        encoded: unlessUnfit(() => finder.encode(convert(cells).slice(0, width), false)),
      }))
      .filter(({ encoded }) => encoded !== undefined);
    if (rows.length === 0) continue;
    const written = await finder.write(rows.map(({ encoded }) => encoded));
    result.found += written.rows;
    for (const { index, code, message } of written.refused) {
      const { number, line } = rows[index]!;
      result.refused.push({ number, line, code, message: `Table ${placement.destination.table}: ${message}` });
    }
  }
  return result;
}

/** The old and new values of an update's first rows from this one on. Call it outside a transaction. */
export async function firstChanges(
  db: Database,
  converting: Converting,
  fromRow: number,
  limit: number,
  files: InputFile[],
): Promise<RowChange[]> {
  const { destination } = converting.placement;
  const fileOf = fileFinder(files);
  const changes: RowChange[] = [];
  for await (const page of destination.rows?.() ?? []) {
    for (const { number, line, cells } of page.map(decodeRow)) {
      if (number < fromRow) continue;
      const change = await changeOf(db, converting, cells).catch((error: unknown) => {
        if (!(error instanceof ValueError)) throw error;
        return { error: error.message };
      });
      if (changes.push(RowChange.create({ line, file: fileOf(number), table: destination.table, ...change })) >= limit)
        return changes;
    }
  }
  return changes;
}

/** @throws ValueError */
async function changeOf(db: Database, { placement, convert }: Converting, cells: Cell[]): Promise<Partial<RowChange>> {
  const update = placement.asUpdate(undefined);
  const values = convert(cells);
  const key = values.slice(0, update.key.length).map((value) => (value === BLANK ? null : value));
  const old = await db.valuesAt(update, key).catch((error: unknown) => {
    // The database cannot read the key, as with a malformed uuid.
    if (!(error instanceof InvalidError)) throw error;
  });
  const written = values.slice(key.length + update.unchanged.length);
  const columns = update.columns.flatMap(({ name, kind }, at) => {
    const [oldValue, newValue] = [old?.[at], written[at]].map(
      (it) => (kind === 'boolean' && (BOOLEANS[it!] ?? it)) || (it ?? undefined),
    );
    return old && newValue !== BLANK ? { name, oldValue, newValue } : [];
  });
  return { key: keyText(placement.key, key), found: Boolean(old), columns };
}

const BOOLEANS: Record<string, string> = { 0: 'false', 1: 'true' };

export function keyText(names: string[], values: Value[]): string {
  return names.map((name, at) => `${name} = ${values[at] ?? 'NULL'}`).join(', ');
}
