import type { InputFile } from '#contracts/dataset';
import type { Place } from './block';

/** Gives the name of the file that holds a row, and '' if the input is a single file. Asking in order is quickest. */
export function fileFinder(files: InputFile[] = []): (row: number) => string {
  let [at, rowsBefore] = [0, 0];
  return (row) => {
    if (row <= rowsBefore) [at, rowsBefore] = [0, 0];
    while (at < files.length - 1 && row > rowsBefore + files[at]!.rows) rowsBefore += files[at++]!.rows;
    return files[at]?.name ?? '';
  };
}

/** What follows the word "line" in a message: "3", or "3 of b.csv" where an input has several files. */
export function lineIn(line: number, file = ''): string {
  return file ? `${line} of ${file}` : String(line);
}

/** The same for a row of an input with these files. */
export function lineOf({ number, line }: Place, files: InputFile[] | undefined): string {
  return lineIn(line, fileFinder(files)(number));
}

/** The same for a stretch of rows: "3-9", "3-9 of b.csv" or "3 of a.csv to 9 of b.csv". */
export function linesBetween(first: Place, last: Place, files: InputFile[] | undefined): string {
  if (first.number === last.number) return lineOf(first, files);
  const fileOf = fileFinder(files);
  const isOneFile = fileOf(first.number) === fileOf(last.number);
  return `${isOneFile ? `${first.line}-` : `${lineOf(first, files)} to `}${lineOf(last, files)}`;
}

/** Where a row is from, as a sample and a line of the log give it. What belongs to no row has zeros. */
export function sourceOf(place: Place | undefined, files: InputFile[]): { row: number; line: number; file: string } {
  return place
    ? { row: place.number, line: place.line, file: fileFinder(files)(place.number) }
    : { row: 0, line: 0, file: '' };
}
