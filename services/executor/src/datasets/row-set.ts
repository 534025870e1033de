import { deflateSync, inflateSync } from 'node:zlib';

/** Row numbers from `first` to `last`, both included. */
export interface RowRange {
  first: number;
  last: number;
}

export const ALL_ROWS: RowRange = { first: 1, last: Number.MAX_SAFE_INTEGER };

/** A set of the rows in a range, at one bit each as far as the last that was added. */
export class RowSet {
  constructor(
    readonly range = ALL_ROWS,
    private bits = Buffer.alloc(0),
  ) {}

  /** Reads what `toString` gave for a set of `ALL_ROWS`. Empty text is an empty set. */
  static parse(text: string): RowSet {
    return new RowSet(ALL_ROWS, text ? inflateSync(Buffer.from(text, 'base64')) : undefined);
  }

  /** Passes over rows outside the range. */
  add(first: number, last = first): void {
    const start = Math.max(first, this.range.first) - this.range.first;
    const end = Math.min(last, this.range.last) - this.range.first;
    for (let at = start; at <= end; at++) {
      if (at >>> 3 >= this.bits.length) this.grow(end);
      this.bits[at >>> 3]! |= 1 << (at & 7);
    }
  }

  delete(row: number): void {
    const at = row - this.range.first;
    if (this.has(row)) this.bits[at >>> 3]! ^= 1 << (at & 7);
  }

  has(row: number): boolean {
    const at = row - this.range.first;
    return ((this.bits[at >>> 3] ?? 0) & (1 << (at & 7))) !== 0;
  }

  /** Whether nothing has ever been added. */
  get isEmpty(): boolean {
    return this.bits.length === 0;
  }

  hasAny({ first, last }: RowRange): boolean {
    for (let row = first; row <= last; row++) if (this.has(row)) return true;
    return false;
  }

  /** The rows of the range that are not in the set, in order. */
  *missing({ first, last } = this.range): Generator<number> {
    for (let row = first; row <= last; row++) if (!this.has(row)) yield row;
  }

  /** The rows in the set, in order. */
  *[Symbol.iterator](): Generator<number> {
    for (let at = 0; at < this.bits.length * 8; at++) {
      if (this.bits[at >>> 3] === 0) at |= 7;
      else if (this.has(this.range.first + at)) yield this.range.first + at;
    }
  }

  copy(): RowSet {
    return new RowSet(this.range, Buffer.from(this.bits));
  }

  /** Short, since most neighbours are alike. */
  toString(): string {
    return deflateSync(this.bits).toString('base64');
  }

  private grow(at: number): void {
    const room = Math.min(2 * at, this.range.last - this.range.first);
    const bits = Buffer.alloc(Math.floor(room / 8) + 1);
    this.bits.copy(bits);
    this.bits = bits;
  }
}
