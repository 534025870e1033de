import { decodeRow, type EncodedRow } from '#platform/rows/block';
import { cellText, type Cell } from '#platform/rows/cell';
import { TOTALS_LABEL } from '../reading/grid/totals';
import { plainLineWriter } from './plain-lines';
import type { TableToWrite } from './write-table';

/** What a reader takes as a clue to the file's separator, or to its format. */
const DIALECT_CLUE = /["\r\n,;\t|^]|^ | {2}|^(\uFEFF|sep=|[[{<%])/i;

/** Quotes a value only where it would otherwise be read back as something else. */
export async function* delimitedText({ fields, header, rows }: TableToWrite, delimiter: string): AsyncIterable<string> {
  if (fields.length === 0) return;
  // With one column there is no real separator to outweigh a character that looks like one.
  const special = fields.length === 1 ? /["\r\n,;\t|]/ : new RegExp(`["\r\n${delimiter}]`);
  let needsQuotes = DIALECT_CLUE;

  const lineOf = (cells: Cell[]): string => {
    const texts = cells.map(cellText);
    const values = texts.map((text) => (needsQuotes.test(text) ? quoted(text) : text));
    // Only a row with figures can pass for a line of totals.
    const likeTotals = cells !== fields && TOTALS_LABEL.test(values.find(Boolean) ?? '');
    if (likeTotals || passesForNoRow(values)) values[0] = quoted(texts[0] ?? '');
    needsQuotes = special;
    return values.join(delimiter);
  };

  const headerLine = header ? lineOf(fields) : undefined;

  const rowLine = (row: EncodedRow): string => {
    const { cells } = decodeRow(row);
    const line = lineOf(cells);
    return line === headerLine ? cells.map((cell) => quoted(cellText(cell))).join(delimiter) : line;
  };
  const plainLines = plainLineWriter(fields.length, delimiter, rowLine);
  const textOf = (page: EncodedRow[]): string => {
    const text = needsQuotes === special ? plainLines?.(page) : undefined;
    const isRight = text !== undefined && !(header && `\n${text}`.includes(`\n${headerLine}\n`));
    return isRight ? text : page.map((row) => `${rowLine(row)}\n`).join('');
  };

  if (header) yield `${headerLine}\n`;
  for await (const page of rows) yield textOf(page);
}

/** Whether the line would be taken for a comment or a blank one. */
function passesForNoRow(values: string[]): boolean {
  const first = values[0] ?? '';
  return first.startsWith('#') || values.every((value) => value.trim() === '');
}

function quoted(text: string): string {
  return `"${text.replaceAll('"', '""')}"`;
}
