/** Text that an encoded row holds as it is, with no escapes. */
export const VERBATIM = String.raw`[^"\\]*`;

/** Far below the size at which an expression no longer compiles. */
const MAX_CELLS = 200;
const NOTHING = /(?!)/;

/**
 * Matches the encoded rows whose cells are all text that fits these patterns, and captures the number, the line and
 * each cell. That is much quicker than decoding. A pattern must capture nothing, and match only `VERBATIM` text.
 */
export function rowPattern(cells: string[]): RegExp {
  if (cells.length > MAX_CELLS) return NOTHING;
  return new RegExp(String.raw`^\[(\d+),(\d+)${cells.map((cell) => `,"(${cell})"`).join('')}\]$`);
}
