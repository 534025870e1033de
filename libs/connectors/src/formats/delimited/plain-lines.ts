import { BlockScanner } from '#rows/block-scanner';
import { ByteSink, Char } from '#rows/bytes';
import type { Cell } from '#rows/cell';
import { isFormula } from '#rows/formulas';
import { TOTALS_LABEL } from '../grid/totals';

/** Enough of a first value to tell whether it is a label of totals. */
const LABEL_BYTES = 16;
/** Every formula has one of these, and searching a whole block for them costs next to nothing. */
const FORMULA_MARKS = [Char.Equals, Char.OpenParenthesis, Char.Bar];

/**
 * The lines of a block's rows. Most are their JSON with other punctuation, which is several times
 * faster to copy than to decode. The others are left to `lineOf`.
 */
export function linesOfBlock(block: Buffer, delimiter: string, lineOf: (cells: Cell[]) => string): Buffer {
  const row = new BlockScanner(block);
  const sink = new ByteSink(block.length);
  const separator = delimiter.charCodeAt(0);
  const checkFormulas = FORMULA_MARKS.some((mark) => block.includes(mark));
  while (row.nextRow()) {
    const written = sink.at;
    if (!copyRow(row, sink, separator, checkFormulas)) {
      sink.at = written;
      sink.text(lineOf(row.decode().cells));
    }
    sink.byte(Char.Newline);
  }
  return sink.written;
}

/** Returns false for a row that has a line break, needs a guard, could mislead a reader or has a single cell. */
function copyRow(row: BlockScanner, sink: ByteSink, separator: number, checkFormulas: boolean): boolean {
  let cells = 0;
  for (; row.hasCell; cells++) {
    if (cells > 0) sink.byte(separator);
    let start = sink.at;
    if (row.enterText() || row.enterJson()) {
      const from = row.at;
      sink.copyUnescaped(row, separator);
      if (!row.leaveText()) {
        // A backslash alone is no reason for quotes.
        if (row.takeEscaped() === Char.Backslash) return false;
        row.at = from;
        sink.at = start++;
        if (!copyQuoted(row, sink)) return false;
      }
      if (checkFormulas && holdsFormula(sink.bytes, start, sink.at)) return false;
    } else if (!row.copyLiteral(sink)) return false;
    if (cells === 0 && isMisleading(sink.bytes, start, sink.at)) return false;
  }
  return cells > 1;
}

function copyQuoted(row: BlockScanner, sink: ByteSink): boolean {
  sink.byte(Char.Quote);
  for (;;) {
    sink.copyUnescaped(row, Char.Quote);
    const escaped = row.takeEscaped();
    if (escaped === undefined) break;
    if (escaped === Char.Quote) sink.byte(escaped);
    sink.byte(escaped);
  }
  sink.byte(Char.Quote);
  return row.leaveText();
}

/** Decodes the text only if it has the marks of a formula, so that a column of negative numbers stays fast. */
function holdsFormula(bytes: Buffer, start: number, end: number): boolean {
  const initial = start < end && bytes[start];
  if (initial !== Char.Minus && initial !== Char.Plus && initial !== Char.At) return initial === Char.Equals;
  for (let at = start; at < end; at++) {
    const isCall = bytes[at] === Char.OpenParenthesis;
    if (isCall || bytes[at] === Char.Bar) return isFormula(bytes.toString('utf8', start, end));
  }
  return false;
}

/** Whether a line that starts with this cell could be taken for a blank one, a comment, a count of rows or a line of totals. */
function isMisleading(bytes: Buffer, start: number, end: number): boolean {
  if (start < end && bytes[start]! >= Char.Zero && bytes[start]! <= Char.Nine) return false;
  const text = bytes.toString('utf8', start, Math.min(end, start + LABEL_BYTES));
  return /^([\s#(]|$)/.test(text) || TOTALS_LABEL.test(text);
}
