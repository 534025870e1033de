import { badLine } from '../core/bad-input';
import type { Line } from '../core/passages';
import type { Dialect } from './dialect';
import { couldBeRows } from './stray-quote';

/** Refuses a file in which two stray quotes may have made one value of several rows. */
export class QuoteWatch {
  private quotedRows = 0;
  private hasBareRow = false;
  private doubt: Error | undefined;

  constructor(
    private readonly name: string,
    private readonly dialect: Dialect,
  ) {}

  seeRow(isQuoted: boolean): void {
    if (isQuoted) this.quotedRows++;
    else this.hasBareRow = true;
  }

  /** A record that spans lines, below a row of `width` values. */
  seeLongRecord(record: { line: number; text: string; cells: string[] }, last: Line, width: number): void {
    const { line, text, cells } = record;
    // A writer that quotes a row from end to end has left no quote astray.
    if (cells.length > 1 && text.startsWith('"') && last.text.endsWith('"')) return;
    // Spreadsheets end a row with CRLF, and a line inside a cell with LF alone.
    if (last.end === '\r\n' && !cells.some((cell) => cell.includes('\r'))) return;
    const isOneColumn = cells.length === 1 && width <= 1;
    if (isOneColumn && (this.doubt || cells[0]!.includes('"'))) return;
    if (![...new Set([width, cells.length])].some((count) => couldBeRows(cells, count, this.dialect))) return;
    const doubt = badLine(
      this.name,
      line,
      `a quote opens here and closes on line ${last.number}, but each of these lines looks like a whole row. ` +
        `Set input.quote: '' if quotes are ordinary text in this file, or input.quote: '"' if this is one value.`,
    );
    if (!isOneColumn) throw doubt;
    this.doubt = doubt;
  }

  /** In a single column most lines look like rows, so a file that quotes every row is taken to mean its quotes. */
  finish(): void {
    if (this.doubt && (this.hasBareRow || this.quotedRows < 2)) throw this.doubt;
  }
}
