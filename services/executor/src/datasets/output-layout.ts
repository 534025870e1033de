import type { Binding } from '#contracts/batch_processor';
import { Layout } from '#contracts/dataset';
import type { DatasetRecord } from './records';

/** What an input's layout says about the spelling of the columns that pass into the output, under their names there. */
export function outputLayout({ layout, fields }: DatasetRecord, { outputFields, outputColumns }: Binding): Layout {
  const precedents = outputColumns.flatMap((index, place) =>
    (layout?.precedents ?? [])
      .filter(({ column }) => column === fields[index])
      .map((precedent) => ({ ...precedent, column: outputFields[place]! })),
  );
  return Layout.create({ format: layout?.format, delimiter: layout?.delimiter, precedents });
}
