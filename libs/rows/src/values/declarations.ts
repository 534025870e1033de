import type { Convention } from '#contracts/batch_processor';
import type { Layout_ColumnType } from '#contracts/dataset';
import type { Input, Variable_Type } from '#contracts/job';
import { cellOfJson, cellText, hasNoValue, type Cell } from '../cell';
import { readersFor, type Readers } from './readers';
import { settingsOf } from './settings';
import type { TypedColumn } from './survey';

/** What a type in `input.types` means for a column that goes into the output. */
export interface Declaration {
  /** Unset for text. */
  type?: Layout_ColumnType;
  surveyedAs?: TypedColumn['kind'];
  /** @throws ValueError */
  convert: (cell: Cell, readers: Readers) => Cell;
}

/** Undefined for a type that leaves cells as they are. */
export function declarationOf(type: Variable_Type, settings: Input): Declaration | undefined {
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

/** Gives a cell as its declared type, and a blank as null. It throws ValueError for a cell that does not fit. */
export function declaredReader(
  { type, convert }: Declaration,
  settings: Input,
  convention: Convention | undefined,
): (cell: Cell) => Cell {
  // A time that names no zone is read as UTC, and then loses its Z again.
  const readers = readersFor({ ...settings, timeZone: settings.timeZone || 'UTC' }, convention);
  return (cell) => (hasNoValue(cell) || (type && cellText(cell).trim() === '') ? null : convert(cell, readers));
}
