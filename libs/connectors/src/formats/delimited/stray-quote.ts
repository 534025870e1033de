import { isValue } from '../grid/likeness';
import type { Dialect } from './dialect';

const LINE_END = /\r\n|\r|\n/;
/** A name, an address or an id, as opposed to a line of prose. */
const FEW_WORDS = /^(\S+\s+){0,2}\S*[^\s.,:;!?]$/;
/** A line that is indented, has a bullet or an escaped quote, or leads into the next. */
const LAID_OUT = /^\s\s|^\t|^[-*•] |"|[,:;]\s*$/;

/**
 * Whether a record that spans lines could just as well be several rows of `width` values, with a stray quote in the
 * first and another in the last.
 */
export function couldBeRows(cells: string[], width: number, dialect: Pick<Dialect, 'delimiter' | 'spaced'>): boolean {
  const all = unquotedLines(cells, dialect.delimiter);
  const lines = all.filter((values) => values.some((text) => text.trim() !== ''));
  const prose = isProse(cells, dialect);
  // A stretch of rows may have ragged ones among them, which still start as the first does, with an id or a date.
  const startsWithValue = (values: string[]) => values.length > 1 && isValue(values[0]!.trim());
  const isRagged = (values: string[]) => width > 1 && !prose && startsWithValue(values) && startsWithValue(lines[0]!);
  const [first, ...others] = lines.filter((values) => values.length === width || isRagged(values));
  if (!first || others.length === 0 || !lines.some(({ length }) => length === width)) return false;
  const share = (others.length + 1) / lines.length;
  if (share < (prose ? 0.75 : 0.5)) return false;
  // In a single column any line is as wide as a row, so only its content can speak.
  if (width === 1) {
    const texts = others.map(([text]) => text!.trim());
    if (texts.every(isValue) || (texts.length > 1 && texts.every((text) => FEW_WORDS.test(text)))) return true;
    return standAlone(all.map((values) => values.join(dialect.delimiter)));
  }

  const places = [...first.keys()].filter((place) => isValue(first[place]!.trim()));
  if (places.length > 0) return others.some((values) => places.some((place) => isValue(values[place]?.trim() ?? '')));
  return !prose;
}

/** Whether each line could be an entry of a list. One text has paragraphs, indents, or sentences that run on. */
function standAlone(lines: string[]): boolean {
  const runsOn = (line: string) => /^\p{Ll}/u.test(line) && !/^\p{Ll}/u.test(lines[0]!);
  const isEntry = (line: string) => /\p{L}{2}/u.test(line) && !LAID_OUT.test(line);
  return lines.every(isEntry) && !(lines.slice(1).every(runsOn) && !/[.!?]$/.test(lines[0]!));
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
