import { Convention } from '#contracts/batch_processor';
import { Layout } from '#contracts/dataset';
import { InvalidError } from '#platform/errors';
import { decodeBlock, type Row } from '#rows/block';
import type { Cell } from '#rows/cell';
import { fileFinder } from '#rows/places';
import { declarationOf, declaredReader } from '#rows/values/declarations';
import { ValueError } from '#rows/values/readers';
import { Survey } from '#rows/values/survey';
import { mapEach } from '#platform/map-each';
import type { TableToWrite } from '../core/table';

/** The table's rows and types, with each column that `input.types` names read as that type. */
export async function withDeclaredTypes(
  { fields, blocks, layout = Layout.create(), settings }: TableToWrite,
  name: string,
) {
  const declared = fields.flatMap((field, index) => {
    const declaration =
      settings && Object.hasOwn(settings.types, field) && declarationOf(settings.types[field]!, settings);
    return declaration ? [{ ...declaration, name: field, index }] : [];
  });
  const types = fields.map((field) =>
    Object.hasOwn(layout.columnTypes, field) ? layout.columnTypes[field] : undefined,
  );
  for (const { index, type } of declared) types[index] = type;

  const spellings = new Map(Object.entries(layout.spellings));
  const surveyed = declared.flatMap(({ surveyedAs: kind, ...column }) =>
    kind && !spellings.has(column.name) ? [{ ...column, kind }] : [],
  );
  const survey = surveyed.length > 0 ? new Survey(surveyed, settings!, layout, name) : undefined;
  if (survey) for await (const block of blocks) for (const row of decodeBlock(block)) survey.add(row);
  for (const [column, convention] of Object.entries(survey?.decide() ?? {})) spellings.set(column, convention);
  const readers = declared.map((column) =>
    declaredReader(column, settings!, Convention.create(spellings.get(column.name))),
  );

  function convert(row: Row): Cell[] {
    const { cells } = row;
    for (const [i, column] of declared.entries()) {
      try {
        cells[column.index] = readers[i]!(cells[column.index]);
      } catch (error) {
        if (!(error instanceof ValueError)) throw error;
        const file = fileFinder(layout.files)(row.number) || 'the input';
        throw new InvalidError(
          `${name}: on line ${row.line} of ${file}, in the column "${column.name}", ${error.message}. Correct that, or input.types.`,
        );
      }
    }
    return cells;
  }
  return { types, rows: () => mapEach(blocks, (block) => decodeBlock(block).map(convert)) };
}
