import { ByteSink, ByteSource, Char } from '#rows/bytes';
import { NONE } from '#rows/own-json';
import type { RowBytes } from '#rows/row-bytes';
import { restoreBlanks } from '../passed-blanks';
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
): Buffer {
  const sink = new ByteSink(2 * rows.startOf(rows.length));
  const input = new ByteSource(rows.bytes);
  const mayHaveBlanks = types.hasNullables || rows.bytes.subarray(0, rows.startOf(rows.length)).includes(`,${NONE}`);
  const routedBy = (index: number): Routed[] => {
    const routed = events.take(index);
    if (mayHaveBlanks && routed.some(({ cells }) => cells.includes(null))) {
      const blanks = types.blanksOf(rows.row(index).cells);
      for (const row of routed) restoreBlanks(row, blanks);
    }
    return routed;
  };

  for (let index = 0; index < rows.length; index++) {
    if (failed.size > 0 && failed.has(index)) {
      events.take(index);
      continue;
    }
    if (sink.at > 0) sink.byte(Char.Newline);
    input.at = rows.startOf(index);
    const number = copyNumberAndLine(input, sink);
    const { main } = routing;
    if (main && events.copyOnlyRow(index, main.fields, sink, !mayHaveBlanks)) main.rows++;
    else sink.text(routing.encode(number, routedBy(index)));
    sink.byte(Char.CloseBracket);
  }
  // Copied to its exact size, because a message between threads carries the whole of the underlying buffer.
  return Buffer.from(sink.written);
}

/** Copies `[number,line`, and returns the number. */
function copyNumberAndLine(row: ByteSource, sink: ByteSink): number {
  let number = 0;
  sink.byte(row.byte());
  for (let byte; (byte = row.byte()) !== Char.Comma; number = 10 * number + (byte & 0xf)) sink.byte(byte);
  sink.byte(Char.Comma);
  for (let byte; (byte = row.byte()) !== Char.Comma && byte !== Char.CloseBracket;) sink.byte(byte);
  return number;
}
