/** Row numbers from `first` to `last`, both included. */
export interface RowRange {
  first: number;
  last: number;
}

export const ALL_ROWS: RowRange = { first: 1, last: Number.MAX_SAFE_INTEGER };

/** A set of the rows in a range, at one bit each. */
export class RowSet {
  private readonly bits: Uint8Array;

  constructor(readonly range: RowRange) {
    this.bits = new Uint8Array(Math.ceil((range.last - range.first + 1) / 8));
  }

  add(first: number, last = first): void {
    for (let row = first; row <= Math.min(last, this.range.last); row++) {
      const at = row - this.range.first;
      this.bits[at >>> 3]! |= 1 << (at & 7);
    }
  }

  has(row: number): boolean {
    const at = row - this.range.first;
    return ((this.bits[at >>> 3] ?? 0) & (1 << (at & 7))) !== 0;
  }

  hasAny({ first, last }: RowRange): boolean {
    for (let row = first; row <= last; row++) if (this.has(row)) return true;
    return false;
  }

  /** The rows of the range that are not in the set, in order. */
  *missing({ first, last } = this.range): Generator<number> {
    for (let row = first; row <= last; row++) if (!this.has(row)) yield row;
  }
}
