import type { InputFile } from '#contracts/dataset';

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
export function lineOf({ number, line }: { number: number; line: number }, files: InputFile[] | undefined): string {
  return lineIn(line, fileFinder(files)(number));
}
