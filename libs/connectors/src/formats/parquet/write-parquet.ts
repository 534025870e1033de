import { ByteWriter, ParquetWriter } from 'hyparquet-writer';
import { cellText, hasNoValue } from '#rows/cell';
import type { TableToWrite } from '../core/table';
import { withDeclaredTypes } from './declared-types';
import { OutputColumn } from './output-column';

/** A row group is held in memory until it has this many cells or characters. */
const GROUP = { cells: 250_000, length: 8 * 1024 * 1024 };

/** Goes through the rows twice, because a column's type must fit its last value too. */
export async function* parquetBytes(table: TableToWrite, name: string): AsyncIterable<Uint8Array> {
  const { fields } = table;
  const { types, rows } = await withDeclaredTypes(table, name);
  const columns = types.map((type) => new OutputColumn(type));
  for await (const page of rows()) {
    for (const cells of page) columns.forEach((column, i) => hasNoValue(cells[i]) || column.add(cells[i]));
  }
  const encodings = columns.map((column) => column.encoding());
  const elements = encodings.map(({ element }, i) => ({
    ...element,
    name: fields[i]!,
    repetition_type: 'OPTIONAL' as const,
  }));
  const bytes = new ByteWriter();
  const writer = new ParquetWriter({
    writer: bytes,
    schema: [{ name: 'schema', num_children: fields.length }, ...elements],
  });

  const group = fields.map((): unknown[] => []);
  let [count, length] = [0, 0];
  async function writeGroup(): Promise<void> {
    const columnData = group.map((data, i) => ({ name: fields[i]!, data: data.splice(0), offsetIndex: false }));
    await writer.write({ columnData, rowGroupSize: count });
    [count, length] = [0, 0];
  }
  function takeBytes(): Uint8Array {
    const taken = new Uint8Array(bytes.getBuffer());
    bytes.index = 0;
    return taken;
  }

  for await (const page of rows()) {
    for (const cells of page) {
      for (const [i, encoding] of encodings.entries()) {
        const cell = cells[i];
        group[i]!.push(hasNoValue(cell) ? null : encoding.stored(cell));
        if (typeof cell !== 'number') length += cellText(cell).length;
      }
      if (++count * fields.length < GROUP.cells && length < GROUP.length) continue;
      await writeGroup();
      yield takeBytes();
    }
  }
  if (count > 0) await writeGroup();
  await writer.finish();
  yield takeBytes();
}
