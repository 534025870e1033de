import type { Binding } from '#contracts/batch_processor';
import { Layout } from '#contracts/dataset';
import { Input } from '#contracts/job';
import { fold } from '#rows/names';
import type { DatasetRecord } from './records';

/** What an input's layout says about the columns that pass into the output, under their names there. */
export function outputLayout({ layout, fields }: DatasetRecord, binding: Binding): Layout {
  const { format, delimiter, watched, origin, files, precedents, columnTypes } = layout ?? Layout.create();
  const namesOf = (column: string) =>
    binding.outputFields.filter((_, at) => fields[binding.outputColumns[at]!] === column);
  const types = Object.entries(columnTypes).flatMap(([column, type]) =>
    namesOf(column).map((name) => [name, type] as const),
  );
  const spellings = Object.entries(binding.conventions).flatMap(([column, { decimalMark, dayFirst }]) =>
    decimalMark || dayFirst !== undefined
      ? namesOf(column).map((name) => [name, { decimalMark, dayFirst }] as const)
      : [],
  );
  return Layout.create({
    format,
    delimiter,
    watched,
    origin,
    files,
    // The rows that succeed may be too few to show it.
    spellings: Object.fromEntries(spellings),
    // Those of a reader are on their way to it, which may be a later node.
    precedents: precedents.flatMap((it) => (it.reader ? it : namesOf(it.column).map((column) => ({ ...it, column })))),
    // Only their names tell which of a script's fields are the input's. A type holds only as far as the values fit it.
    columnTypes: binding.modules.length > 0 ? columnTypes : { ...Object.fromEntries(types), ...binding.replyTypes },
  });
}

/** The types that the job declares for the columns that pass into the output, under their names there. */
export function outputSettings({ fields }: DatasetRecord, binding: Binding, input = Input.create()): Input | null {
  const declared = new Map(Object.entries(input.types).map(([name, type]) => [fold(name), type]));
  const types = binding.outputFields.flatMap((name, at) => {
    const column = fields[binding.outputColumns[at]!];
    const type = column !== undefined && declared.get(fold(column));
    return type ? [[name, type] as const] : [];
  });
  if (types.length === 0) return null;
  const { decimalMark, dateFormat, timeZone } = input;
  return Input.create({ types: Object.fromEntries(types), decimalMark, dateFormat, timeZone });
}
