import { encodeRow, joinBlock, splitBlock, type EncodedRow } from '#rows/block';
import { objectJson } from '#rows/cell';
import { decodeResult, encodeResult, outputRowsOf, resultOfRows } from '#rows/result';
import { mapEach } from '#platform/map-each';
import type { DatasetReader } from '../datasets/dataset-reader';
import type { Datasets, DatasetShape } from '../datasets/datasets';
import { ALL_ROWS } from '../datasets/row-set';
import type { RowView } from '../datasets/row-view';

/** Copies earlier results into other output fields by name. A field that they never had stays empty. */
export async function reshapeOutput(
  datasets: Datasets,
  reader: DatasetReader,
  id: string,
  from: RowView,
  shape: DatasetShape,
): Promise<string> {
  const { fields, openEnded } = shape;
  const leftOver = from.fields.filter((field) => !fields.includes(field));
  const [kept, spare] = [fields, leftOver].map((names) => names.map((name) => from.fields.indexOf(name)));

  function reshapeRow(encoded: EncodedRow): EncodedRow {
    const row = from.rowOf(encoded);
    const pick = (indexes: number[] = []) => indexes.map((index) => row.cells[index]);
    const rest = openEnded ? [{ json: objectJson(leftOver, pick(spare)) }] : [];
    return encodeRow({ ...row, cells: [...pick(kept), ...rest] });
  }

  async function reshapeLong(stored: string): Promise<string> {
    const pages = mapEach(reader.stored(stored, ALL_ROWS), ({ first, last, data }) => [
      { first, last, data: joinBlock(splitBlock(data).map(reshapeRow)) },
    ]);
    const { partOf } = await datasets.get(stored);
    return (await datasets.create({ ...shape, partOf }, pages)).id;
  }

  async function reshape(encoded: EncodedRow): Promise<EncodedRow> {
    const rows = outputRowsOf(encoded);
    if (rows.length > 0) return resultOfRows(rows.map(reshapeRow));
    const result = decodeResult(encoded);
    const stored = result.note?.storedIn;
    return stored ? encodeResult({ ...result, note: { storedIn: await reshapeLong(stored) } }) : encoded;
  }

  async function* reshaped(): AsyncGenerator<EncodedRow[][]> {
    for await (const blocks of reader.blocks(id)) {
      for (const block of blocks) for (const [at, result] of block.entries()) block[at] = await reshape(result);
      yield blocks;
    }
  }
  return (await datasets.create(shape, reshaped())).id;
}
