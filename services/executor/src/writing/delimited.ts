import { decodeBlock } from '#platform/rows/block';
import { cellText, type Cell } from '#platform/rows/cell';
import { TOTALS_LABEL } from '../reading/grid/totals';
import { linesOfBlock } from './plain-lines';
import type { TableToWrite } from './write-table';

/** What a reader takes as a clue to the file's separator, or to its format. */
const DIALECT_CLUE = /["\r\n,;\t|^]|^ | {2}|^(\uFEFF|sep=|[[{<%])/i;

/** Quotes a value only where it would otherwise be read back as something else. */
export async function* delimitedBytes(
  { fields, header, blocks }: TableToWrite,
  delimiter: string,
): AsyncIterable<Buffer> {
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

  const rowLine = (cells: Cell[]): string => {
    const line = lineOf(cells);
    return line === headerLine ? cells.map((cell) => quoted(cellText(cell))).join(delimiter) : line;
  };

  if (header) yield Buffer.from(`${headerLine}\n`);
  for await (const block of blocks) {
    const lines = needsQuotes === special && linesOfBlock(block, delimiter, rowLine);
    if (lines && !(header && lines.includes(`${headerLine}\n`))) yield lines;
    else
      yield Buffer.from(
        decodeBlock(block)
          .map(({ cells }) => `${rowLine(cells)}\n`)
          .join(''),
      );
  }
}

/** Whether the line would be taken for a comment or a blank one. */
function passesForNoRow(values: string[]): boolean {
  const first = values[0] ?? '';
  return first.startsWith('#') || values.every((value) => value.trim() === '');
}

function quoted(text: string): string {
  return `"${text.replaceAll('"', '""')}"`;
}
