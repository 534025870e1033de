import { decodeRow, rowNumber, type EncodedRow } from '#rows/block';
import { cellJson, hasNoValue } from '#rows/cell';
import type { RowSet } from '../../datasets/row-set';
import type { Results } from './load';

/** All that one source row has given. */
interface Yield {
  number: number;
  rows: EncodedRow[];
}

/** The source rows among `delivered` whose results are no longer those that were loaded. */
export async function* changedRows(
  loaded: Results,
  now: Results,
  delivered: RowSet,
  lastRow: number,
): AsyncGenerator<number> {
  // Drained rows lie between the others, and are numbered past them all.
  for (const isAmong of [(number: number) => number <= lastRow, (number: number) => number > lastRow]) {
    const current = yieldsOf(now, isAmong);
    let next = await current.next();
    for await (const was of yieldsOf(loaded, isAmong)) {
      while (!next.done && next.value.number < was.number) next = await current.next();
      const rows = !next.done && next.value.number === was.number ? next.value.rows : [];
      if (delivered.has(was.number) && valuesOf(was.rows, loaded) !== valuesOf(rows, now)) yield was.number;
    }
    await current.return();
  }
}

async function* yieldsOf({ rows }: Results, isAmong: (number: number) => boolean): AsyncGenerator<Yield, void> {
  let open: Yield | undefined;
  for await (const page of rows?.() ?? []) {
    for (const row of page) {
      const number = rowNumber(row);
      if (!isAmong(number)) continue;
      if (open?.number === number) open.rows.push(row);
      else {
        if (open) yield open;
        open = { number, rows: [row] };
      }
    }
  }
  if (open) yield open;
}

/** The same text for the same values, though a route has gained a field or has its fields in another order. */
function valuesOf(rows: EncodedRow[], { fields }: Results): string {
  const named = rows.map((row) =>
    decodeRow(row)
      .cells.flatMap((cell, at) => (hasNoValue(cell) ? [] : `${fields[at]}\0${cellJson(cell)}`))
      .sort(),
  );
  return JSON.stringify(named);
}
