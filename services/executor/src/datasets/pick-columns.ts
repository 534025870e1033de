import { decodeRow, encodeRow, type EncodedRow } from '#rows/block';
import { rowPattern, VERBATIM } from '#rows/row-pattern';

/**
 * Gives rows with only these columns, and null for the column -1. It leaves out a row with more than `width`
 * cells, since those have shifted, or with fewer than `leastWidth`.
 */
export function columnPicker(
  columns: number[],
  width: number,
  leastWidth = width,
): (rows: EncodedRow[]) => EncodedRow[] {
  const plain = rowPattern(Array.from({ length: width }, () => VERBATIM));

  function pick(row: EncodedRow): EncodedRow | undefined {
    const match = plain.exec(row);
    if (match) {
      let text = `[${match[1]},${match[2]}`;
      for (const column of columns) text += column < 0 ? ',null' : `,"${match[3 + column]}"`;
      return `${text}]`;
    }
    const { number, line, cells } = decodeRow(row);
    if (cells.length > width || cells.length < leastWidth) return undefined;
    return encodeRow({ number, line, cells: columns.map((column) => (column < 0 ? null : cells[column])) });
  }
  return (rows) => rows.map(pick).filter((row) => row !== undefined);
}
