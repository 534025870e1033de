import type { Convention } from '#contracts/batch_processor';
import { Layout, type Dataset } from '#contracts/dataset';
import type { Input } from '#contracts/job';
import type { Row } from '#rows/block';
import { Survey } from '#rows/values/survey';
import { SURVEYED_AS } from '../../mapping/json-types';
import type { CellTypes } from './cell-types';
import type { RecordTypes } from './record-types';

/** Decides the conventions of typed columns, and shows `cells` every row in the same pass. */
export async function surveyRecords(
  types: RecordTypes,
  cells: CellTypes | undefined,
  settings: Input,
  input: Dataset,
  rows: AsyncIterable<Row[]>,
): Promise<Record<string, Convention>> {
  const typed = types.shapes.map(({ fields }) =>
    fields.flatMap(({ index, key, type }) => (SURVEYED_AS[type] ? { index, name: key, kind: SURVEYED_AS[type] } : [])),
  );
  if (typed.flat().length === 0 && !cells) return {};
  const layout = layoutByKeys(input, types);
  const surveys = typed.map((columns) => new Survey(columns, settings, layout, input.name));
  for await (const block of rows) {
    for (const row of block) {
      const index = types.classify(row.cells);
      if (index < 0 || row.cells.length > types.shapes[index]!.fields.length) continue;
      surveys[index]!.add(row);
      cells?.add(index, row.cells);
    }
  }
  return Object.fromEntries(surveys.flatMap((it) => Object.entries(it.decide())));
}

/** The input's layout, with the file's own precedents under the keys of their fields, as the job's are already. */
function layoutByKeys({ fields: columns, layout = Layout.create() }: Dataset, { shapes }: RecordTypes): Layout {
  // The file's precedents do not say which record type they are of.
  const fields = shapes.length === 1 ? shapes[0]!.fields : [];
  const precedents = layout.precedents.flatMap((precedent) => {
    if (precedent.reader) return precedent;
    const field = fields.find(({ index }) => columns[index] === precedent.column);
    return field ? { ...precedent, column: field.key } : [];
  });
  return { ...layout, precedents };
}
