import { decodeRow } from '#rows/block';
import type { Cell } from '#rows/cell';
import type { Failure } from '#rows/reject';
import { quoted, ValueError } from '#rows/values/value-error';
import { connect } from '#connectors/databases/connect';
import type { Database } from '#connectors/databases/driver/database';
import type { TableColumn, TableSchema, Value } from '#connectors/databases/driver/tables';
import { place } from './check-load';
import type { Conventions, Load, RefusedRow } from './load';
import type { Placement } from './placement';
import { rowConverter } from './row-converter';
import { surveyValues } from './survey-values';

/** The rows with a value that does not fit its column. Nothing is written, so other constraints are not tried. */
export async function rehearseLoad(load: Load, signal: AbortSignal): Promise<RefusedRow[]> {
  await using db = await connect(load.address, 'check', signal);
  const refused = new Map<number, RefusedRow>();
  for (const destination of load.destinations) {
    const { placement } = await place(db, load, destination);
    if (!placement) continue;
    const failureOf = rowCheck(db, load, placement, destination.conventions ?? (await surveyValues(load, placement)));
    for await (const rows of destination.rows?.() ?? []) {
      signal.throwIfAborted();
      for (const { number, line, cells } of rows.map(decodeRow)) {
        const failure = failureOf(cells);
        if (!failure || refused.has(number)) continue;
        refused.set(number, { number, line, ...failure, message: `Table ${destination.table}: ${failure.message}.` });
      }
    }
  }
  return [...refused.values()].sort((a, b) => a.number - b.number);
}

/** Gives a row the code that loading it would. */
function rowCheck(db: Database, load: Load, placement: Placement, conventions: Conventions) {
  const { schema, filled: columns } = placement;
  const convert = rowConverter(load, placement, conventions);
  const writer = db.writer({ table: schema.name, columns });
  return (cells: Cell[]): Failure | undefined => {
    try {
      const values = convert(cells);
      writer.encode(values, false);
      for (const [i, column] of columns.entries()) {
        const problem = misfit(values[i] ?? null, column, schema);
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
