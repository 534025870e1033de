import { decodeBlock } from '#rows/block';
import { cellText, type Cell } from '#rows/cell';
import { guardFormula } from '#rows/formulas';
import { couldBeRows } from './stray-quote';
import { ROW_COUNT, TOTALS_LABEL } from '../grid/totals';
import type { Writer } from '../core/format';
import { linesOfBlock } from './plain-lines';
import { spellRows, type FormulaOptions, type TableToWrite } from '../core/table';

/** What a reader takes as a clue to the file's separator, or to its format. */
const DIALECT_CLUE = /["\r\n,;\t|^]|^ | {2}|^(\uFEFF|sep=|[[{<%])/i;

/** Without a delimiter of its own, it takes the table's. */
export const delimitedWriter =
  (delimiter?: string): Writer =>
  (table, _, formulas) =>
    delimitedBytes(table, delimiter ?? table.delimiter ?? ',', formulas);

/** Quotes a value only where it would otherwise be read back as something else. */
async function* delimitedBytes(
  { fields, header, blocks }: TableToWrite,
  delimiter: string,
  { exact, onGuarded }: FormulaOptions,
): AsyncIterable<Buffer> {
  if (fields.length === 0) return;
  // With one column there is no real separator to outweigh a character that looks like one.
  const special = fields.length === 1 ? /["\r\n,;\t|]/ : new RegExp(`["\r\n${delimiter}]`);
  const quotesAll = fields.length === 1 && (await hasValueLikeRows(blocks, delimiter));
  let needsQuotes = DIALECT_CLUE;
  let guarded = 0;

  const textOf = (cell: Cell): string => {
    const text = cellText(cell);
    const safe = exact ? text : guardFormula(text);
    if (safe !== text) guarded++;
    return safe;
  };

  const lineOf = (texts: string[], isHeader = false): string => {
    if (quotesAll) return quoted(texts[0] ?? '');
    const values = texts.map((text) => (needsQuotes.test(text) ? quoted(text) : text));
    // Only a row with figures can pass for a line of totals.
    const likeTotals = !isHeader && TOTALS_LABEL.test(values.find(Boolean) ?? '');
    if (likeTotals || passesForNoRow(values)) values[0] = quoted(texts[0] ?? '');
    needsQuotes = special;
    const line = values.join(delimiter);
    const likeRows = /[\r\n]/.test(line) && couldBeRows(texts, fields.length, { delimiter, spaced: false });
    return likeRows ? texts.map(quoted).join(delimiter) : line;
  };

  const headerLine = header ? lineOf(fields.map(textOf), true) : undefined;

  const rowLine = (cells: Cell[]): string => {
    const texts = cells.map(textOf);
    const line = lineOf(texts);
    return line === headerLine ? texts.map(quoted).join(delimiter) : line;
  };

  if (header) yield Buffer.from(`${headerLine}\n`);
  for await (const block of blocks) {
    const before = guarded;
    const lines = !quotesAll && needsQuotes === special && linesOfBlock(block, delimiter, rowLine);
    if (lines && !(header && lines.includes(`${headerLine}\n`))) yield lines;
    else {
      // The block is written anew, and so is counted anew.
      guarded = before;
      yield spellRows(block, (cells) => `${rowLine(cells)}\n`);
    }
  }
  onGuarded?.(guarded);
}

/** In a single column, only quotes on every row tell such a value from rows between two stray quotes. */
async function hasValueLikeRows(blocks: AsyncIterable<Buffer>, delimiter: string): Promise<boolean> {
  const isLikeRows = (text: string) => /[\r\n]/.test(text) && couldBeRows([text], 1, { delimiter, spaced: false });
  for await (const block of blocks) {
    // A block has a line break within a value as an escape.
    if (block.includes('\\') && decodeBlock(block).some(({ cells }) => isLikeRows(cellText(cells[0])))) return true;
  }
  return false;
}

/** Whether the line would be taken for a comment, a count of rows or a blank one. */
function passesForNoRow(values: string[]): boolean {
  const first = values[0] ?? '';
  return first.startsWith('#') || ROW_COUNT.test(first) || values.every((value) => value.trim() === '');
}

function quoted(text: string): string {
  // On a long text with many quotes, `replaceAll` is several times slower.
  return `"${text.split('"').join('""')}"`;
}
