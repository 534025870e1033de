import { decodeRow } from '#rows/block';
import { ByteSink, ByteSource, Char } from '#rows/bytes';
import type { Cell } from '#rows/cell';
import { isFormula } from '#rows/formulas';
import { TOTALS_LABEL } from '../grid/totals';

/** Enough of a first value to tell whether it is a label of totals. */
const LABEL_BYTES = 16;
/** Every formula has one of these, and searching a whole block for them costs next to nothing. */
const FORMULA_MARKS = [Char.Equals, Char.OpenParenthesis, Char.Bar];

/**
 * The lines of a block's rows. Most need no quotes, and are their JSON without its punctuation, which is several times
 * faster to copy than to decode. The others are left to `lineOf`.
 */
export function linesOfBlock(block: Buffer, delimiter: string, lineOf: (cells: Cell[]) => string): Buffer {
  const source = new ByteSource(block);
  const sink = new ByteSink(block.length);
  const separator = delimiter.charCodeAt(0);
  const checkFormulas = FORMULA_MARKS.some((mark) => block.includes(mark));
  while (source.at < block.length) {
    const start = source.at;
    const written = sink.at;
    if (!copyRow(source, sink, separator, checkFormulas)) {
      source.at = block.indexOf(Char.Newline, start) + 1 || block.length + 1;
      sink.at = written;
      sink.text(lineOf(decodeRow(block.toString('utf8', start, source.at - 1)).cells));
    }
    sink.byte(Char.Newline);
  }
  return sink.written;
}

/** Returns false for a row that needs quotes or a guard. */
function copyRow(row: ByteSource, sink: ByteSink, separator: number, checkFormulas: boolean): boolean {
  if (!row.enterCells()) return false;
  const first = row.at;
  if (!copyCell(row, sink, separator, checkFormulas) || isMisleading(row.bytes, first, row.at)) return false;
  if (row.bytes[row.at] !== Char.Comma) return false;
  while (row.byte() === Char.Comma) {
    sink.byte(separator);
    if (!copyCell(row, sink, separator, checkFormulas)) return false;
  }
  row.at++;
  return true;
}

function copyCell(row: ByteSource, sink: ByteSink, separator: number, checkFormulas: boolean): boolean {
  const { bytes } = row;
  switch (bytes[row.at]) {
    case Char.Quote: {
      const start = ++row.at;
      sink.copyUnescaped(row, separator);
      return row.byte() === Char.Quote && !(checkFormulas && holdsFormula(bytes, start, row.at - 1));
    }
    case Char.OpenBrace:
      return false;
    case Char.N:
      row.at += 'null'.length;
      return true;
    default:
      while (row.at < bytes.length && bytes[row.at] !== Char.Comma && bytes[row.at] !== Char.CloseBracket) {
        sink.byte(row.byte());
      }
      return true;
  }
}

/** Decodes the text only if it has the marks of a formula, so that a column of negative numbers stays fast. */
function holdsFormula(bytes: Buffer, start: number, end: number): boolean {
  const initial = bytes[start];
  if (initial !== Char.Minus && initial !== Char.Plus && initial !== Char.At) return initial === Char.Equals;
  for (let at = start; at < end; at++) {
    const isCall = bytes[at] === Char.OpenParenthesis;
    if (isCall || bytes[at] === Char.Bar) return isFormula(bytes.toString('utf8', start, end));
  }
  return false;
}

/** Whether a line that starts with this cell could be taken for a blank one, a comment or a line of totals. */
function isMisleading(bytes: Buffer, start: number, end: number): boolean {
  if (bytes[start] !== Char.Quote) return bytes[start] === Char.N;
  const initial = bytes[start + 1]!;
  if (initial >= Char.Zero && initial <= Char.Nine) return false;
  const text = bytes.toString('utf8', start + 1, Math.min(end - 1, start + LABEL_BYTES));
  return /^(\s|#|$)/.test(text) || TOTALS_LABEL.test(text);
}
