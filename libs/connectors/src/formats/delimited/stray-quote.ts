import { isValue } from '../grid/likeness';
import type { Dialect } from './dialect';

const LINE_END = /\r\n|\r|\n/;
/** A name, an address or an id, as opposed to a line of prose. */
const FEW_WORDS = /^(\S+\s+){0,2}\S*[^\s.,:;!?]$/;

/**
 * Whether a record that spans lines could just as well be several rows of `width` values, with a stray quote in the
 * first and another in the last.
 */
export function couldBeRows(cells: string[], width: number, dialect: Pick<Dialect, 'delimiter' | 'spaced'>): boolean {
  const lines = unquotedLines(cells, dialect.delimiter).filter((values) => values.some((text) => text.trim() !== ''));
  // A long stretch of rows may have a ragged one among them.
  const [first, ...others] = lines.filter((values) => values.length === width);
  if (!first || others.length === 0 || (others.length + 1) * 4 <= lines.length * 3) return false;
  // In a single column any line is as wide as a row, so only its content can speak.
  if (width === 1) {
    const texts = others.map(([text]) => text!.trim());
    return texts.every(isValue) || (texts.length > 1 && texts.every((text) => FEW_WORDS.test(text)));
  }

  const places = [...first.keys()].filter((place) => isValue(first[place]!.trim()));
  if (places.length > 0) return others.some((values) => places.some((place) => isValue(values[place]!.trim())));
  return !isProse(cells, dialect);
}

/** The values of each line, had the quotes around values with line ends been text. */
function unquotedLines(cells: string[], delimiter: string): string[][] {
  const lines: string[][] = [[]];
  for (const cell of cells) {
    const parts = LINE_END.test(cell) ? cell.split(LINE_END).map((line) => line.split(delimiter)) : [[cell]];
    for (const text of parts[0]!) lines.at(-1)!.push(text);
    for (const values of parts.slice(1)) lines.push(values);
  }
  return lines;
}

/** Punctuation has a space after it, which a separator has only where the whole file is written that way. */
function isProse(cells: string[], { delimiter, spaced }: Pick<Dialect, 'delimiter' | 'spaced'>): boolean {
  if (spaced || !/^[,;]$/.test(delimiter)) return false;
  const tight = new RegExp(String.raw`${delimiter}\S`);
  return !cells.some((cell) => LINE_END.test(cell) && tight.test(cell));
}
