import { decodeRow, rowNumber, type EncodedRow, type Row } from '#rows/block';
import { cellText, type Cell } from '#rows/cell';

/** Looks rows up in a stream that is in row order. The numbers asked for must not go down. */
export class RowCursor {
  private page: EncodedRow[] = [];
  private at = 0;
  private readonly pages: AsyncIterator<EncodedRow[]>;

  constructor(pages: AsyncIterable<EncodedRow[]>) {
    this.pages = pages[Symbol.asyncIterator]();
  }

  async seek(number: number): Promise<Row | undefined> {
    for (;;) {
      const row = this.page[this.at];
      if (row === undefined) {
        const next = await this.pages.next();
        if (next.done) return undefined;
        [this.page, this.at] = [next.value, 0];
      } else if (rowNumber(row) < number) this.at++;
      else return rowNumber(row) === number ? decodeRow(row) : undefined;
    }
  }
}

/** Compares as text, because a file saved in another format types its cells differently. */
export function sameCells(a: Cell[] | undefined, b: Cell[] | undefined): boolean {
  return a !== undefined && a.length === b?.length && a.every((cell, i) => cellText(cell) === cellText(b[i]));
}

/** The rows that have these numbers, in order and by number. It stops reading at the last of them. */
export async function rowsAmong(pages: AsyncIterable<EncodedRow[]>, numbers: Iterable<number>) {
  const wanted = new Set(numbers);
  const found = new Map<number, EncodedRow>();
  for await (const rows of wanted.size > 0 ? pages : []) {
    for (const row of rows) if (wanted.has(rowNumber(row))) found.set(rowNumber(row), row);
    if (found.size === wanted.size) break;
  }
  return found;
}
