import type { EncodedRow } from '#platform/rows/block';
import { TOTALS_LABEL } from '../reading/grid/totals';

/** A replacement can name no more captures. */
const MAX_CELLS = 99;

/**
 * Most rows need no quotes, so their lines are their JSON without its punctuation. One expression does that for a
 * whole page, several times faster than decoding it, and leaves the other rows to `lineOf`.
 */
export function plainLineWriter(
  width: number,
  delimiter: string,
  lineOf: (row: EncodedRow) => string,
): ((rows: EncodedRow[]) => string) | undefined {
  if (width < 2 || width > MAX_CELLS) return undefined;
  const cell = String.raw`(?:"?((?<=")[^"\\${delimiter}]*(?=")|(?<!")[\w.+-]+(?<!null))"?|null)`;
  const label = TOTALS_LABEL.source.slice(1, -1);
  // A line that could be taken for a blank one, a comment, totals or a row that is still encoded.
  const misleading = String.raw`null|"["\s#[]|"${label}"`;
  const plain = new RegExp(String.raw`\n\[\d+,\d+(?!,(?:${misleading}))${`,${cell}`.repeat(width)}\]`, 'gi');
  const template = `\n${Array.from({ length: width }, (_, i) => `$${i + 1}`).join(delimiter)}`;
  return (rows) =>
    ['', ...rows, '']
      .join('\n')
      .replace(plain, template)
      .replace(/\n(\[[^\n]*)/g, (_, row: EncodedRow) => `\n${lineOf(row)}`)
      .slice(1);
}
