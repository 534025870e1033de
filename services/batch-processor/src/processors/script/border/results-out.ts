import type { NullSources } from '#contracts/batch_processor';
import { BlockScanner } from '#rows/block-scanner';
import { BlockWriter } from '#rows/block-writer';
import type { RowBytes } from '#rows/row-bytes';
import { isWrittenNull, restoreBlanks } from '../passed-blanks';
import type { RecordTypes } from '../record-types';
import type { Routed, Routing } from '../routing';
import type { RoutedEvents } from './routed-events';

/** The block of results for the rows that have not failed. What a failed row had routed is dropped. @throws NotFlat */
export function resultsOf(
  rows: RowBytes,
  failed: ReadonlyMap<number, unknown>,
  events: RoutedEvents,
  routing: Routing,
  types: RecordTypes,
  nullSources: NullSources | undefined,
): Buffer {
  const block = new BlockWriter(2 * rows.startOf(rows.length));
  const input = new BlockScanner(rows.bytes);
  const mayHaveBlanks = types.hasNullables || rows.mayLackCells;
  const routedBy = (index: number): Routed[] => {
    const routed = events.take(index);
    if (routed.some(({ cells }) => cells.some((cell) => (cell === null ? mayHaveBlanks : isWrittenNull(cell))))) {
      const blanks = mayHaveBlanks ? types.blanksOf(rows.row(index).cells) : [];
      for (const row of routed) restoreBlanks(row, blanks, nullSources);
    }
    return routed;
  };

  for (let index = 0; index < rows.length; index++) {
    input.nextRow();
    if (failed.size > 0 && failed.has(index)) {
      events.take(index);
      continue;
    }
    const { main } = routing;
    if (main && events.copyOnlyRow(index, main.fields, input, block, !mayHaveBlanks)) main.rows++;
    else block.row(routing.encode(input, routedBy(index)));
  }
  // Copied to its exact size, because a message between threads carries the whole of the underlying buffer.
  return Buffer.from(block.written);
}
