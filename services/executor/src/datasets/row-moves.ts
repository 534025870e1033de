import type { RowMoves as StoredMoves } from '#contracts/executor';
import { RowSet } from './row-set';

/** Where the rows of an input have gone, after others were put among them. Those that are left keep their order. */
export class RowMoves {
  /** By a row's earlier number, its present one, or 0 if it is gone. */
  private readonly places: Uint32Array;

  constructor(readonly earlierTotal: number) {
    this.places = new Uint32Array(earlierTotal + 1);
  }

  static parse({ earlierTotal, from, to }: StoredMoves): RowMoves {
    const moves = new RowMoves(earlierTotal);
    const places = RowSet.parse(to)[Symbol.iterator]();
    for (const row of RowSet.parse(from)) moves.set(row, places.next().value as number);
    return moves;
  }

  set(row: number, place: number): void {
    this.places[row] = place;
  }

  placeOf(row: number): number | undefined {
    return this.places[row] || undefined;
  }

  /** Each row that is left, with its place. */
  *[Symbol.iterator](): Generator<[row: number, place: number]> {
    for (const [row, place] of this.places.entries()) if (place > 0) yield [row, place];
  }

  /** The earlier numbers of the rows that are gone. */
  *gone(): Generator<number> {
    for (let row = 1; row <= this.earlierTotal; row++) if (!this.places[row]) yield row;
  }

  applyTo(rows: RowSet): RowSet {
    const moved = new RowSet();
    for (const [row, place] of this) if (rows.has(row)) moved.add(place);
    return moved;
  }

  followedBy(later: RowMoves): RowMoves {
    const both = new RowMoves(this.earlierTotal);
    for (const [row, place] of this) both.set(row, later.placeOf(place) ?? 0);
    return both;
  }

  /** The way back from an input that now has `total` rows. */
  reversed(total: number): RowMoves {
    const back = new RowMoves(total);
    for (const [row, place] of this) back.set(place, row);
    return back;
  }

  toStored(): StoredMoves {
    const [from, to] = [new RowSet(), new RowSet()];
    for (const [row, place] of this) {
      from.add(row);
      to.add(place);
    }
    return { earlierTotal: this.earlierTotal, from: from.toString(), to: to.toString() };
  }
}
