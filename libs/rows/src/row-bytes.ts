import { decodeRow, type Row } from './block';
import { Char } from './bytes';
import { NONE } from './own-json';

/** Consecutive rows that are still the bytes of a block. Each is decoded only on demand. */
export class RowBytes {
  /** @param starts where each row starts, and then where one more would. */
  private constructor(
    readonly bytes: Buffer,
    private readonly starts: number[],
  ) {}

  /** The first rows of a block: as many as fit both limits, and at least one. */
  static from(block: Buffer, maxRows: number, maxBytes: number): RowBytes {
    const starts = [0];
    for (let at = 0; at < block.length && at < maxBytes && starts.length <= maxRows;) {
      starts.push((at = block.indexOf(Char.Newline, at) + 1 || block.length + 1));
    }
    return new RowBytes(block, starts);
  }

  get length(): number {
    return this.starts.length - 1;
  }

  get mayLackCells(): boolean {
    return this.bytes.subarray(0, this.startOf(this.length)).includes(`,${NONE}`);
  }

  startOf(index: number): number {
    return this.starts[index]!;
  }

  endOf(index: number): number {
    return this.starts[index + 1]! - 1;
  }

  row(index: number): Row {
    return decodeRow(this.bytes.toString('utf8', this.startOf(index), this.endOf(index)));
  }

  first(count: number): RowBytes {
    return new RowBytes(this.bytes, this.starts.slice(0, count + 1));
  }
}
