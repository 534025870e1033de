/** A spreadsheet takes a cell that starts with this for text. */
const GUARD = "'";

const SIGNED = /^[-+@]/;
// A word, a space and a bracket is usually prose, so the space is allowed only after functions that reach outside.
const FUNCTION_CALL = /\p{L}[\d_.]*\(|(?:hyperlink|webservice|import(?:data|feed|html|range|xml)|image|dde)\s+\(/iu;
const PROGRAM_LINK = /^[^|]*\|[^!]*!/;

/** Whether a spreadsheet that opens a CSV file would run this cell: `=A1` and `@SUM(1)`, but not `-5` or `@name`. */
export function isFormula(text: string): boolean {
  return text.startsWith('=') || (SIGNED.test(text) && (FUNCTION_CALL.test(text) || PROGRAM_LINK.test(text)));
}

/** The text as a CSV or TSV file must hold it for a spreadsheet to show it. */
export function guardFormula(text: string): string {
  return isFormula(text) ? GUARD + text : text;
}

/**
 * Undoes `guardFormula` for a cell that has come back, edited or not, from a file that was guarded or exact.
 * @param original what the cell held before it was written, which tells whether an apostrophe is the value's own.
 */
export function unguardFormula(text: string, original: string): string {
  const isGuarded = text.startsWith(GUARD) && !original.startsWith(GUARD) && isFormula(text.slice(1));
  return isGuarded ? text.slice(1) : text;
}

/** What the summary says of the cells that were guarded, given their number in each file. */
export function guardedCellWarnings(byFile: Map<string, number>): string[] {
  const files = [...byFile].filter(([, cells]) => cells > 0);
  if (files.length === 0) return [];
  const cells = files.reduce((sum, [, count]) => sum + count, 0);
  const counted = cells === 1 ? '1 cell' : `${cells.toLocaleString('en')} cells`;
  const where = files.length > 3 ? `${files.length} files` : files.map(([file]) => file).join(' and ');
  return [`${counted} in ${where} got a leading ' so that a spreadsheet runs no formula. output.exact turns that off.`];
}
