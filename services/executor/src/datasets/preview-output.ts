import type { Binding } from '#contracts/batch_processor';
import type { EncodedRow } from '#rows/block';
import { columnPicker } from '#rows/pick-columns';
import type { DatasetReader } from './dataset-reader';
import type { DatasetRecord } from './records';

/** The input's rows as far as they can be seen in the output, with null for whatever a reply would give. */
export function previewOutput(
  reader: DatasetReader,
  { binding: { outputFields, outputColumns }, input }: { binding: Binding; input: DatasetRecord },
): { fields: string[]; rows: () => AsyncIterable<EncodedRow[]> } {
  async function* reshaped(): AsyncGenerator<EncodedRow[]> {
    const pick = columnPicker(outputColumns, input.fields.length, 0);
    for await (const blocks of reader.blocks(input.id)) for (const rows of blocks) yield pick(rows);
  }
  return { fields: outputFields, rows: isUnchanged(input, outputColumns) ? () => reader.rows(input.id) : reshaped };
}

/** Whether picking these columns gives the input's rows just as they are. */
export function isUnchanged({ ragged, fields }: DatasetRecord, columns: number[]): boolean {
  return !ragged && columns.length === fields.length && columns.every((column, place) => column === place);
}
