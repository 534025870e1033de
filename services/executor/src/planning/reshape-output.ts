import type { EncodedRow } from '#rows/block';
import { objectJson, type Cell } from '#rows/cell';
import { decodeResult, encodeResult, outputRowsOf } from '#rows/result';
import type { DatasetShape } from '../datasets/datasets';
import type { RowView } from '../datasets/row-view';

/** Moves earlier results into other output fields by name. A field that they never had stays empty. */
export async function* reshapeOutput(
  pages: AsyncIterable<EncodedRow[][]>,
  from: RowView,
  { fields, openEnded }: DatasetShape,
): AsyncGenerator<EncodedRow[][]> {
  const leftOver = from.fields.filter((field) => !fields.includes(field));
  const [kept, spare] = [fields, leftOver].map((names) => names.map((name) => from.fields.indexOf(name)));

  function cellsOf(row: EncodedRow): Cell[] {
    const { cells } = from.rowOf(row);
    const pick = (indexes: number[] = []) => indexes.map((index) => cells[index]);
    return [...pick(kept), ...(openEnded ? [{ json: objectJson(leftOver, pick(spare)) }] : [])];
  }
  const reshape = (result: EncodedRow): EncodedRow =>
    encodeResult({ ...decodeResult(result), rows: outputRowsOf(result).map((row) => ({ cells: cellsOf(row) })) });

  for await (const blocks of pages) yield blocks.map((rows) => rows.map(reshape));
}
