import { deflateSync, inflateSync } from 'node:zlib';

/** A set of row numbers at one bit each. As text it is short, since most neighbours are alike. */
export class RowNumbers {
  constructor(private bits: Uint8Array = new Uint8Array(1024)) {}

  static parse(text: string): RowNumbers {
    return new RowNumbers(inflateSync(Buffer.from(text, 'base64')));
  }

  has(row: number): boolean {
    return ((this.bits[row >>> 3] ?? 0) & (1 << (row & 7))) !== 0;
  }

  add(row: number): void {
    if (row >>> 3 >= this.bits.length) this.bits = Buffer.concat([this.bits], row >>> 2);
    this.bits[row >>> 3]! |= 1 << (row & 7);
  }

  delete(row: number): void {
    if (this.has(row)) this.bits[row >>> 3]! ^= 1 << (row & 7);
  }

  copy(): RowNumbers {
    return new RowNumbers(Uint8Array.from(this.bits));
  }

  toString(): string {
    return deflateSync(this.bits).toString('base64');
  }
}
