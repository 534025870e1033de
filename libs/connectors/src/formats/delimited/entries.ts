import type { Input } from '#contracts/job';
import { badLine } from '../core/bad-input';
import type { Entry } from '../grid/grid';
import { firstLineOf } from '../grid/sample';
import { checkColumnCount, MAX_RECORD_LENGTH, megabytes } from '../core/limits';
import type { Line } from '../core/passages';
import type { Text } from '../core/text';
import type { Dialect } from './dialect';
import { lineSplitter } from './line-splitter';
import { PlainRowReader } from './plain-row-reader';
import { QuoteWatch } from './quote-watch';

/** A record whose last value is quoted and goes on in the next line. */
interface OpenRecord extends Entry {
  cells: string[];
  /** Where that value's quote opened. */
  quoteLine: number;
  length: number;
}

const QUOTING_ADVICE =
  'A value that starts with a quote must end with one, and have any quote inside it doubled. ' +
  "If quotes are ordinary text in this file, set input.quote: ''.";

/** Joins lines into records. Going line by line keeps line numbers exact and lets line ends differ within a file. */
export async function* entriesOf(text: Text, dialect: Dialect, settings: Input): AsyncIterable<Entry[]> {
  const { name } = text;
  const { comment = '#', headerLine } = settings;
  const { quote } = dialect;
  const from = firstLineOf(settings);
  const split = lineSplitter(dialect);
  const watch = settings.quote === undefined ? new QuoteWatch(name, dialect) : undefined;
  let open: OpenRecord | undefined;
  /** Of the row before. */
  let width = 0;

  function begin({ number: line, text, end }: Line): Entry | undefined {
    if (line === 1 && dialect.declared) return undefined;
    if (line < from) return { kind: text.trim() === '' ? 'blank' : 'row', line, text, cells: [] };

    const { cells, state } = split(text);
    if (comment && text.startsWith(comment) && line !== headerLine) {
      return { kind: 'comment', line, text, cells, unfinished: state === 'open' };
    }
    if (state === 'malformed') {
      const title = line <= 10 && !from ? ' If this line is above the header, set input.headerLine.' : '';
      throw badLine(name, line, `there is text after a closing quote. ${QUOTING_ADVICE}${title}`);
    }
    checkColumnCount(name, line, cells.length);
    if (state === 'whole') return { kind: isBlank(cells, text, quote) ? 'blank' : 'row', line, text, cells };
    cells[cells.length - 1] += end;
    open = { kind: 'row', line, text, cells, quoteLine: line, length: text.length + end.length };
    return undefined;
  }

  function resume(record: OpenRecord, { number, text, end }: Line): Entry | undefined {
    if ((record.length += text.length + end.length) > MAX_RECORD_LENGTH) {
      throw unclosed(record, `within ${megabytes(MAX_RECORD_LENGTH)}, the limit for a record`);
    }
    const { cells, state } = text.includes(quote) ? split(quote + text) : { cells: [text], state: 'open' };
    if (state === 'malformed') throw unclosed(record, `properly: line ${number} has text after a closing quote`);
    checkColumnCount(name, record.line, record.cells.length + cells.length - 1);
    record.cells[record.cells.length - 1] += cells.shift()!;
    record.cells.push(...cells);
    if (cells.length > 0) record.quoteLine = number;
    if (state === 'open') {
      record.cells[record.cells.length - 1] += end;
      return undefined;
    }
    watch?.seeLongRecord(record, { number, text, end }, width);
    open = undefined;
    return record;
  }

  const unclosed = ({ quoteLine }: OpenRecord, how: string) =>
    badLine(name, quoteLine, `a quote opens here and is not closed ${how}. ${QUOTING_ADVICE}`);

  for await (const passage of text.passages()) {
    const entries: Entry[] = [];
    const plainRows = new PlainRowReader(passage, dialect, comment);
    while (!passage.isSpent) {
      const entry = open ? resume(open, passage.takeLine()) : begin(passage.takeLine());
      if (!entry) continue;
      entries.push(entry);
      if (entry.kind !== 'row' || entry.line < from) continue;
      width = entry.cells.length;
      watch?.seeRow(entry.text.startsWith('"'));
      for (let row; (row = plainRows.take(width)); entries.push(row)) {
        if (passage.number > row.line + 1) watch?.seeLongRecord(row, row.lastLine, width);
        watch?.seeRow(row.startsWithQuote);
      }
    }
    yield entries;
  }
  watch?.finish();
  if (open && text.onUnfinished) text.onUnfinished(open.line);
  else if (open) throw unclosed(open, 'before the end of the file');
}

/** Quotes around only some values, as in `""` or `"",,`, are how a writer says that an empty row is meant. */
function isBlank(cells: string[], text: string, quote: string): boolean {
  if (cells.some((cell) => cell.trim() !== '')) return false;
  if (!quote || !text.includes(quote)) return true;
  return cells.length > 1 && cells.every((cell) => cell === '') && text.split(quote + quote).length > cells.length;
}
