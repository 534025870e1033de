import type { Input } from '#contracts/job';
import { emptyTextIsBlank } from '#rows/blanks';
import { cellText } from '#rows/cell';
import { badLine } from './core/bad-input';
import { PlainRow } from './grid/plain-rows';
import { mapRecords, type InputRecord, type InputTable } from './core/table';

/** How PostgreSQL, MySQL and Hive write a null in text. */
const NULL_MARKER = '\\N';

/** Makes nulls of the cells that `nullValues` lists. With no list, refuses a cell that may or may not be one. */
export function withNulls(name: string, table: InputTable, { nullValues }: Input): InputTable {
  // A format with a null of its own leaves no text in doubt.
  if (nullValues.length === 0 && !emptyTextIsBlank(table.layout())) return table;
  const markers = new Set(nullValues);
  // A plain row has no backslash, and is stored fastest if nobody asks for its cells.
  const canBePlain = nullValues.some((marker) => !marker.includes('\\'));

  function settle(record: InputRecord): InputRecord {
    if (record instanceof PlainRow && !canBePlain) return record;
    const { line, cells } = record;
    if (markers.size > 0) return { line, cells: cells.map((cell) => (markers.has(cellText(cell)) ? null : cell)) };
    if (!cells.includes(NULL_MARKER)) return record;
    throw badLine(
      name,
      line,
      `\\N in the column "${table.fields[cells.indexOf(NULL_MARKER)] ?? ''}" could be a null or text. ` +
        "Set input.nullValues: ['\\N'] if it is a null. If it is text, list another marker, such as ['NULL'].",
    );
  }
  return mapRecords(table, (page) => page.map(settle));
}
