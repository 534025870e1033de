import { decodeRow, rowNumber, type EncodedRow, type Row } from '#rows/block';
import { cellText, type Cell } from '#rows/cell';

/** Looks rows up in a stream that is in row order. The numbers asked for must not go down. */
export class RowCursor {
  private batch: EncodedRow[] = [];
  private at = 0;

  constructor(private readonly batches: AsyncIterator<EncodedRow[]>) {}

  async seek(number: number): Promise<Row | undefined> {
    for (;;) {
      const row = this.batch[this.at];
      if (row === undefined) {
        const next = await this.batches.next();
        if (next.done) return undefined;
        [this.batch, this.at] = [next.value, 0];
      } else if (rowNumber(row) < number) this.at++;
      else return rowNumber(row) === number ? decodeRow(row) : undefined;
    }
  }
}

/** Compares as text, because a file saved in another format types its cells differently. */
export function sameCells(a: Cell[] | undefined, b: Cell[] | undefined): boolean {
  return a !== undefined && a.length === b?.length && a.every((cell, i) => cellText(cell) === cellText(b[i]));
}
