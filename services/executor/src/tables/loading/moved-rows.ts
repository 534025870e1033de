import { decodeRow, movedTo, type EncodedRow } from '#rows/block';
import type { RowMoves } from '../../datasets/row-moves';
import { RowSet } from '../../datasets/row-set';
import type { Results } from './load';

/** Translates between the row numbers of a load's last committed round and those of an input that has grown since. */
export class MovedRows {
  private readonly back: RowMoves;

  constructor(
    private readonly moves: RowMoves,
    private readonly total: number,
  ) {
    this.back = moves.reversed(total);
  }

  get earlierTotal(): number {
    return this.moves.earlierTotal;
  }

  atPresentPlaces(earlier: RowSet): RowSet {
    const present = new RowSet();
    for (const row of earlier) {
      const place = follow(row, this.moves, this.total);
      if (place) present.add(place);
    }
    return present;
  }

  /** The results of those rows that the earlier input had too, under the numbers that they had there. */
  atEarlierPlaces({ fields, rows }: Results): Required<Results> {
    const renumber = (encoded: EncodedRow): EncodedRow[] => {
      const { number, line } = decodeRow(encoded);
      const earlier = follow(number, this.back, this.earlierTotal);
      return earlier ? [movedTo({ number: earlier, line }, encoded)] : [];
    };
    return {
      fields,
      async *rows() {
        for await (const page of rows?.() ?? []) yield page.flatMap(renumber);
      },
    };
  }
}

/** A drained row has the number of its batch's last row, plus the input's total. */
function follow(row: number, moves: RowMoves, total: number): number | undefined {
  if (row <= moves.earlierTotal) return moves.placeOf(row);
  const last = moves.placeOf(row - moves.earlierTotal);
  return last && last + total;
}
