import type { EncodedRow, Place } from './block';

/** Text that an encoded row holds as it is, with no escapes. */
export const VERBATIM = String.raw`[^"\\]*`;

/** Far below the size at which an expression no longer compiles. */
export const MAX_CELLS = 200;

/**
 * Recognises the encoded rows whose cells are all text that fits given patterns, in half the time that decoding takes.
 * A pattern must capture nothing, and match only `VERBATIM` text.
 */
export class RowPattern {
  private readonly pattern: RegExp;

  constructor(cells: string[]) {
    const captures = cells.map((cell) => `,"(${cell})"`).join('');
    this.pattern = cells.length > MAX_CELLS ? /(?!)/ : new RegExp(String.raw`^\[(\d+),(\d+)${captures}\]$`);
  }

  fits(row: EncodedRow): boolean {
    return this.pattern.test(row);
  }

  /** The row with only the cells at these places, and null for the place -1. Undefined if it does not fit. */
  pick(row: EncodedRow, places: number[]): (Place & { cells: (string | null)[] }) | undefined {
    const match = this.pattern.exec(row);
    if (!match) return undefined;
    const cells = places.map((at) => (at < 0 ? null : match[3 + at]!));
    return { number: Number(match[1]), line: Number(match[2]), cells };
  }
}
