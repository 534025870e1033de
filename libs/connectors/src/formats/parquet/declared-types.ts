import { Layout, type Layout_ColumnType } from '#contracts/dataset';
import type { Input, Variable_Type } from '#contracts/job';
import { InvalidError } from '#platform/errors';
import { decodeBlock, type Row } from '#rows/block';
import { cellOfJson, cellText, hasNoValue, type Cell } from '#rows/cell';
import { readersFor, ValueError, type Readers } from '#rows/values/readers';
import { settingsOf } from '#rows/values/settings';
import { Survey, type TypedColumn } from '#rows/values/survey';
import type { TableToWrite } from '../core/table';

interface Declaration {
  type?: Layout_ColumnType;
  surveyedAs?: TypedColumn['kind'];
  convert(cell: Cell, readers: Readers): Cell;
}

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

  const surveyed = declared.flatMap(({ surveyedAs: kind, ...column }) => (kind ? [{ ...column, kind }] : []));
  const survey = surveyed.length > 0 ? new Survey(surveyed, settings!, layout, name) : undefined;
  if (survey) for await (const block of blocks) for (const row of decodeBlock(block)) survey.add(row);
  const conventions = survey?.decide() ?? {};
  // A time that names no zone is read as UTC, and then loses its Z again.
  const readers = declared.map((column) =>
    readersFor({ ...settings!, timeZone: settings!.timeZone || 'UTC' }, conventions[column.name]),
  );

  function convert({ line, cells }: Row): Cell[] {
    for (const [i, column] of declared.entries()) {
      const cell = cells[column.index];
      try {
        cells[column.index] =
          hasNoValue(cell) || (column.type && cellText(cell).trim() === '') ? null : column.convert(cell, readers[i]!);
      } catch (error) {
        if (!(error instanceof ValueError)) throw error;
        throw new InvalidError(
          `${name}: on line ${line} of the input, in the column "${column.name}", ${error.message}. Correct that, or input.types.`,
        );
      }
    }
    return cells;
  }
  async function* rows(): AsyncIterable<Cell[][]> {
    for await (const block of blocks) yield decodeBlock(block).map(convert);
  }
  return { types, rows };
}

function declarationOf(type: Variable_Type, settings: Input): Declaration | undefined {
  const { dateFormat, timeZone } = settingsOf(settings);
  switch (type) {
    case 'STRING':
      return { convert: cellText };
    case 'LOGICAL':
      return { type: 'BOOLEAN', convert: (cell, { boolean }) => boolean(cell) };
    case 'INTEGER':
      return {
        type: 'INTEGER',
        surveyedAs: 'integer',
        convert: (cell, { integer }) => cellOfJson(String(integer(cell))),
      };
    case 'REAL':
      return {
        type: 'REAL',
        surveyedAs: 'real',
        convert: (cell, { real }) => (Number.isFinite(real(cell)) ? real(cell) : String(real(cell))),
      };
    case 'DATE_TIME': {
      const hasZone = (cell: Cell) => timeZone || dateFormat.readings(cellText(cell))?.time?.offset !== undefined;
      const convert: Declaration['convert'] = (cell, { instant }) =>
        hasZone(cell) ? instant(cell) : instant(cell).slice(0, -1);
      return { type: timeZone ? 'INSTANT' : 'TIMESTAMP', surveyedAs: 'date', convert };
    }
    default:
      return undefined;
  }
}
