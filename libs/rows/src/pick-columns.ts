import { decodeRow, encodeRow, type EncodedRow } from './block';
import { RowPattern, VERBATIM } from './row-pattern';

/**
 * Gives rows with only these columns, and null for the column -1. It leaves out a row with more than `width`
 * cells, since those have shifted, or with fewer than `leastWidth`.
 */
export function columnPicker(
  columns: number[],
  width: number,
  leastWidth = width,
): (rows: EncodedRow[]) => EncodedRow[] {
  const plain = new RowPattern(Array<string>(width).fill(VERBATIM));

  function pick(row: EncodedRow): EncodedRow | undefined {
    const picked = plain.pick(row, columns);
    if (picked) return encodeRow(picked);
    const { number, line, cells } = decodeRow(row);
    if (cells.length > width || cells.length < leastWidth) return undefined;
    return encodeRow({ number, line, cells: columns.map((column) => (column < 0 ? null : cells[column])) });
  }
  return (rows) => rows.map(pick).filter((row) => row !== undefined);
}
