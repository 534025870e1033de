import type { Layout } from '#contracts/dataset';
import type { Cell } from './cell';

/** CSV and workbooks have no other way to leave a cell blank than empty text, whereas in JSON or a query it is a value. */
export function emptyTextIsBlank(layout: Layout | null | undefined): boolean {
  return layout?.format === 'DELIMITED' || layout?.format === 'XLSX';
}

/** Whether the row says nothing about this column, as opposed to saying that it is null or empty. */
export function isUnset(cell: Cell, emptyIsBlank: boolean): boolean {
  return cell === undefined || (emptyIsBlank && cell === '');
}
