import { decodeRow, movedTo, type EncodedRow } from '#rows/block';
import { mapEach } from '#platform/map-each';
import type { RowMoves } from '../../datasets/row-moves';
import { RowSet } from '../../datasets/row-set';
import type { Results } from './load';

// These translate between the row numbers of a load's last committed round and those of an input that has since grown
// to `total` rows.

export function atPresentPlaces(earlier: RowSet, moves: RowMoves, total: number): RowSet {
  const present = new RowSet();
  for (const row of earlier) {
    const place = follow(row, moves, total);
    if (place) present.add(place);
  }
  return present;
}

/** The results of those rows that the earlier input had too, under the numbers that they had there. */
export function atEarlierPlaces({ fields, rows }: Results, moves: RowMoves, total: number): Required<Results> {
  const back = moves.reversed(total);
  const renumber = (encoded: EncodedRow): EncodedRow[] => {
    const { number, line } = decodeRow(encoded);
    const earlier = follow(number, back, moves.earlierTotal);
    return earlier ? [movedTo({ number: earlier, line }, encoded)] : [];
  };
  return { fields, rows: () => mapEach(rows?.() ?? [], (page) => page.flatMap(renumber)) };
}

/** A drained row has the number of its batch's last row, plus the input's total. */
function follow(row: number, moves: RowMoves, total: number): number | undefined {
  if (row <= moves.earlierTotal) return moves.placeOf(row);
  const last = moves.placeOf(row - moves.earlierTotal);
  return last && last + total;
}
