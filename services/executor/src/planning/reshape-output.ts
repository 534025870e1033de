import { encodeRow, type EncodedRow } from '#rows/block';
import { objectJson } from '#rows/cell';
import type { DatasetShape } from '../datasets/datasets';
import type { RowView } from '../datasets/views';

/** Moves earlier results into other output fields by name. A field that they never had stays empty. */
export async function* reshapeOutput(
  pages: AsyncIterable<EncodedRow[][]>,
  from: RowView,
  { fields, openEnded }: DatasetShape,
): AsyncGenerator<EncodedRow[][]> {
  const leftOver = from.fields.filter((field) => !fields.includes(field));
  const [kept, spare] = [fields, leftOver].map((names) => names.map((name) => from.fields.indexOf(name)));

  function reshape(encoded: EncodedRow): EncodedRow {
    const row = from.rowOf(encoded);
    const pick = (indexes: number[] = []) => indexes.map((index) => row.cells[index]);
    return encodeRow({
      ...row,
      cells: [...pick(kept), ...(openEnded ? [{ json: objectJson(leftOver, pick(spare)) }] : [])],
    });
  }

  for await (const blocks of pages) yield blocks.map((rows) => rows.map(reshape));
}
