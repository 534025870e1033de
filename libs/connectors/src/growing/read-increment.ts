import { Layout } from '#contracts/dataset';
import type { Input } from '#contracts/job';
import { PreconditionError } from '#platform/errors';
import { SAMPLE_ROWS } from '../formats/grid/sample';
import { mapRecords, type InputRecord, type InputTable } from '../formats/core/table';
import { withNulls } from '../formats/null-values';
import { formatOf, readTable } from '../formats/read-table';
import type { OpenFile } from '../locations/core/location';
import { bytesOf } from '../locations/core/read-range';
import { openContent } from '../formats/core/content';
import type { Passage } from '../formats/core/passages';
import { openText, passagesOf } from '../formats/core/text';
import { StoredText } from './stored-text';

interface Extent {
  bytes: number;
  lines: number;
}

/** How much of a file has been taken. */
export interface Position extends Extent {
  rows: number;
  /** The part that holds the header and the rows that decide the dialect. Unset while that is all of it. */
  top?: Extent;
}

export const BEGINNING: Position = { bytes: 0, lines: 0, rows: 0 };

export interface Limits {
  /** Whether a last line with no line end counts as complete. */
  lastLine: boolean;
  maxRows: number;
}

export interface Increment extends InputTable {
  /** Call it once `records` is exhausted. `unfinishedLine` is where an incomplete record was left, or 0. */
  end(): Promise<{ position: Position; unfinishedLine: number }>;
}

/**
 * Reads the complete records after a position. The ordinary readers are shown the file's top and then the new lines
 * under their true numbers, so they find the same header and dialect each time, and what lies between costs nothing.
 *
 * @throws PreconditionError if the file has grown in a way that changes what was taken.
 */
export async function readIncrement(
  file: OpenFile,
  settings: Input,
  from: Position,
  { lastLine, maxRows }: Limits,
): Promise<Increment> {
  const content = await openContent(file);
  const { name, size } = content;
  const format = formatOf(content, settings);
  if (content.gzipped || 'read' in format) return readPacked(file, size, settings, from);

  const whole = openText(content, settings.encoding);
  const stored = new StoredText(file, whole.encoding, size);
  const start = await stored.nextLine(from.bytes);
  if (start === undefined) throw new PreconditionError(`Line ${from.lines} has grown since it was taken.`);
  const end = lastLine ? size : await stored.endOfLines(start);
  if (end === start) return nothing(from, end < size ? from.lines + 1 : 0);

  const part = (first: number, last: number, line: number) =>
    passagesOf({ name, chunks: () => bytesOf(file, first, last) }, whole.encoding, line);
  let lastLineRead = from.lines;
  let openRecord = 0;
  async function* passages(): AsyncIterable<Passage> {
    yield* part(0, from.top?.bytes ?? start!, 1);
    for await (const passage of part(start!, end, from.lines + 1)) {
      yield passage;
      lastLineRead = passage.number - 1;
    }
  }
  const text = { ...whole, passages, onUnfinished: (line: number) => (openRecord = line) };
  const table = withNulls(name, await format.readText(text, settings), settings);

  let { rows } = from;
  let belowTop: InputRecord | undefined;
  let beyondLimit: InputRecord | undefined;
  async function* records(): AsyncIterable<InputRecord[]> {
    for await (const page of table.records) {
      const fresh = page.filter(({ line }) => line > from.lines);
      [beyondLimit] = fresh.splice(from.rows + maxRows - rows);
      belowTop ??= fresh[SAMPLE_ROWS - rows];
      rows += fresh.length;
      if (fresh.length > 0) yield fresh;
      if (beyondLimit) return;
    }
  }

  const above = async (line: number): Promise<Extent> => ({
    bytes: await stored.skipLines(start, line - 1 - from.lines),
    lines: line - 1,
  });
  return {
    ...table,
    records: records(),
    async end() {
      const left = beyondLimit?.line ?? openRecord;
      const extent = left ? await above(left) : { bytes: end, lines: lastLineRead };
      const top = from.top ?? (belowTop && (await above(belowTop.line)));
      const unfinishedLine = beyondLimit ? 0 : openRecord || (end < size ? lastLineRead + 1 : 0);
      return { position: { ...extent, rows, top }, unfinishedLine };
    },
  };
}

/** A gzipped file, or one whose records are not lines, cannot be entered in the middle, so it is taken whole and once. */
async function readPacked(file: OpenFile, size: number, settings: Input, from: Position): Promise<Increment> {
  if (from.bytes === size) return nothing(from, 0);
  if (from.bytes > 0) throw new PreconditionError('It has grown, and a packed file can only be taken whole.');
  const table = await readTable(file, { ...settings, allowEmpty: true });
  let rows = 0;
  return {
    ...mapRecords(table, (page) => ((rows += page.length), page)),
    end: async () => ({ position: { bytes: size, lines: 0, rows }, unfinishedLine: 0 }),
  };
}

function nothing(position: Position, unfinishedLine: number): Increment {
  return {
    fields: [],
    records: (async function* () {})(),
    layout: () => Layout.create(),
    end: async () => ({ position, unfinishedLine }),
  };
}
