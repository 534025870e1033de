import { decodeRow } from '#rows/block';
import type { Cell } from '#rows/cell';
import type { Failure } from '#rows/reject';
import { quoted, ValueError } from '#rows/values/value-error';
import { connect } from '#connectors/databases/connect';
import type { RowChange } from '#contracts/run';
import type { Database, OnWait } from '#connectors/databases/driver/database';
import { BLANK, type TableColumn, type TableSchema, type Value } from '#connectors/databases/driver/tables';
import { place } from './check-load';
import type { Destination, Load, Outcome, RefusedRow } from './load';
import { firstChanges, lookUp } from './look-up';
import type { Placement } from './placement';
import { rowConverter } from './row-converter';
import { surveyValues } from './survey-values';

const CHANGES_SHOWN = 20;

/**
 * The rows with a value that does not fit its column, and those that an update would not find. Nothing is written, so
 * other constraints are not tried. `hasReplies` is false if the results lack what calls would give.
 */
export async function rehearseLoad(
  load: Load,
  signal: AbortSignal,
  { hasReplies = true, onWait }: { hasReplies?: boolean; onWait?: OnWait } = {},
): Promise<Pick<Outcome, 'rejects' | 'tables'>> {
  await using db = await connect(load.address, 'check', signal, { onWait });
  if (load.destinations.some(({ update }) => update)) await db.begin();
  const refused = new Map<number, RefusedRow>();
  const tables: Outcome['tables'] = [];
  for (const destination of load.destinations.filter(({ update }) => update ?? hasReplies)) {
    const feed = await converting(db, load, destination);
    if (!feed) continue;
    const failureOf = rowCheck(db, feed.placement, feed.convert, hasReplies);
    for await (const rows of destination.rows?.() ?? []) {
      signal.throwIfAborted();
      for (const { number, line, cells } of rows.map(decodeRow)) {
        const failure = failureOf(cells);
        if (!failure || refused.has(number)) continue;
        refused.set(number, { number, line, ...failure, message: `Table ${destination.table}: ${failure.message}.` });
      }
    }
    if (!destination.update || !(hasReplies || isKeyedByInput(feed.placement))) continue;
    const lookup = await lookUp(db, feed, (number) => !refused.has(number));
    for (const row of lookup.refused) refused.set(row.number, row);
    tables.push({ table: destination.table, rows: lookup.found, updated: lookup.found, skipped: 0 });
  }
  return { rejects: [...refused.values()].sort((a, b) => a.number - b.number), tables };
}

/** What the load's updates would do to their first rows from this one on. */
export async function previewUpdates(
  load: Load,
  fromRow: number,
  signal: AbortSignal,
  onWait: OnWait,
): Promise<RowChange[]> {
  await using db = await connect(load.address, 'check', signal, { onWait });
  const changes: RowChange[] = [];
  for (const destination of load.destinations.filter(({ update }) => update)) {
    const feed = await converting(db, load, destination);
    if (feed) changes.push(...(await firstChanges(db, feed, fromRow, CHANGES_SHOWN, load.source.layout.files)));
  }
  return changes;
}

async function converting(db: Database, load: Load, destination: Destination) {
  const { placement } = await place(db, load, destination);
  if (!placement?.assignments.length) return undefined;
  return {
    placement,
    convert: rowConverter(load, placement, destination.conventions ?? (await surveyValues(load, placement))),
  };
}

function isKeyedByInput({ assignments, key, destination }: Placement): boolean {
  const isOfReply = (index: number): boolean => destination.update?.origins[index]?.from === 'reply';
  return !assignments.slice(0, key.length).some(({ source }) => source.uses.some(isOfReply));
}

/** Gives a row the code that loading it would. */
function rowCheck(db: Database, placement: Placement, convert: (cells: Cell[]) => Value[], hasReplies: boolean) {
  const { schema, filled, destination } = placement;
  const update = destination.update && placement.asUpdate(undefined);
  const writer = update ? db.updater(update) : db.writer({ table: schema.name, columns: filled });
  const columns = hasReplies ? (update?.columns ?? filled) : [];
  return (cells: Cell[]): Failure | undefined => {
    try {
      const values = convert(cells);
      writer.encode(values, false);
      for (const [i, column] of columns.entries()) {
        const value = values[filled.length - columns.length + i] ?? null;
        const problem = value !== BLANK && misfit(value, column, schema);
        if (problem) return { code: 'REFUSED', message: `Column "${column.name}": ${problem}` };
      }
      return undefined;
    } catch (error) {
      if (!(error instanceof ValueError)) throw error;
      return { code: 'BAD_VALUE', message: error.message };
    }
  };
}

function misfit(value: Value, { notNull, fallback, maxLength }: TableColumn, table: TableSchema): string | undefined {
  if (value === null) return notNull && !fallback && !table.rewritesRows ? 'it needs a value' : undefined;
  if (!maxLength || value.length <= maxLength) return undefined;
  // The database counts code points, and drops spaces that are beyond the limit.
  const excess = Array.from(value).slice(maxLength);
  return excess.some((it) => it !== ' ') ? `${quoted(value)} is longer than ${maxLength} characters` : undefined;
}
