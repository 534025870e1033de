import { decodeRow } from '#platform/rows/block';
import { ValueError } from '#platform/values/value-error';
import { connect } from '../databases/connect';
import { place } from './check-load';
import type { Load, RefusedRow } from './load';
import { rowConverter } from './row-converter';
import { surveyValues } from './survey-values';

/** The rows with a value that does not fit its column. Nothing is written, so constraints are not tried. */
export async function rehearseLoad(load: Load, signal: AbortSignal): Promise<RefusedRow[]> {
  await using db = await connect(load.address, 'check', signal);
  const refused = new Map<number, RefusedRow>();
  for (const destination of load.destinations) {
    const { placement } = await place(db, load, destination);
    if (!placement) continue;
    const convert = rowConverter(load, placement, destination.conventions ?? (await surveyValues(load, placement)));
    for await (const rows of destination.rows?.() ?? []) {
      signal.throwIfAborted();
      for (const { number, line, cells } of rows.map(decodeRow)) {
        try {
          convert(cells);
        } catch (error) {
          if (!(error instanceof ValueError)) throw error;
          const message = `Table ${destination.table}: ${error.message}.`;
          if (!refused.has(number)) refused.set(number, { number, line, code: 'BAD_VALUE', message });
        }
      }
    }
  }
  return [...refused.values()].sort((a, b) => a.number - b.number);
}
