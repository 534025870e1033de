import type { EncodedRow } from '#rows/block';
import type { Cell } from '#rows/cell';
import { decodeReject } from '#rows/reject';
import { fileFinder } from '#rows/places';
import type { DatasetRecord } from './records';
import type { RowView } from './row-view';

const REJECT_FIELDS = ['_line', '_code', '_error'];

/**
 * Rejected rows as users see them. Rows from several inputs, or from a script that routes several for one, can share a
 * line. Then they also get their number, by which a redrive tells them apart.
 */
export async function rejectsView(
  { fields: columns, layout }: DatasetRecord,
  rejects: AsyncIterable<EncodedRow[]>,
): Promise<RowView> {
  const numbered = !(await linesAscend(rejects));
  const fileOf = layout?.files.length ? fileFinder(layout.files) : undefined;
  return {
    fields: [
      ...rejectColumns(columns),
      ...(fileOf ? [freeName('_file', '_', columns)] : []),
      ...REJECT_FIELDS,
      ...(numbered ? [rowColumn(columns)] : []),
    ],
    header: true,
    rowOf(encoded) {
      const { number, line, cells, code, message } = decodeReject(encoded);
      return {
        number,
        line,
        cells: [
          ...fitCells(cells, columns),
          ...(fileOf ? [fileOf(number)] : []),
          line,
          code,
          message,
          ...(numbered ? [number] : []),
        ],
      };
    },
  };
}

/** The input's columns as a rejects file names them. */
export function rejectColumns(columns: string[]): string[] {
  return columns.map((column) => (REJECT_FIELDS.includes(column) ? freeName(column, 'input.', columns) : column));
}

/** The name of the column for a row's number. */
export function rowColumn(columns: string[]): string {
  return freeName('_row', '_', columns);
}

/** A ragged row cut or padded to the columns. Its error quotes any extra values. */
export function fitCells(cells: Cell[], columns: string[]): Cell[] {
  return columns.map((_, i) => cells[i]);
}

async function linesAscend(rejects: AsyncIterable<EncodedRow[]>): Promise<boolean> {
  let last = -1;
  for await (const page of rejects) {
    for (const { line } of page.map(decodeReject)) {
      if (line <= last) return false;
      last = line;
    }
  }
  return true;
}

/** The name, with the prefix as often as it takes to make it differ from those that are taken. */
export function freeName(name: string, prefix: string, taken: string[]): string {
  return taken.includes(name) ? freeName(prefix + name, prefix, taken) : name;
}
