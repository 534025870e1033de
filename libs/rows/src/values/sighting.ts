import { InvalidError } from '#platform/errors';
import { lineIn } from '../places';
import { quoted } from './value-error';

/** The first value of some sort in a column, kept so that a refusal can point at it. */
export interface Sighting {
  line: number;
  text: string;
  /** Set where the input has several files. */
  file?: string;
}

export interface ColumnPlace {
  fileName: string;
  column: string;
}

/** `complaint` is worded to follow the value. */
export function refusal(
  { fileName, column }: ColumnPlace,
  { line, text, file }: Sighting,
  complaint: string,
): InvalidError {
  return new InvalidError(`${file || fileName}, line ${line}, column "${column}": ${quoted(text)} ${complaint}.`);
}

/** Refuses the later of two values that no one convention can read. Each comes with what it shows. */
export function contradiction(
  place: ColumnPlace,
  one: Sighting & { shows: string },
  other: Sighting & { shows: string },
  setting: string,
): InvalidError {
  const isInOrder = one.file && other.file && one.file !== other.file ? one.file < other.file : one.line < other.line;
  const [first, second] = isInOrder ? [one, other] : [other, one];
  return refusal(
    place,
    second,
    `${second.shows}, but ${quoted(first.text)} on line ${lineIn(first.line, first.file)} ${first.shows}. ` +
      `Correct the file, or set ${setting} to reject the rows that differ`,
  );
}
