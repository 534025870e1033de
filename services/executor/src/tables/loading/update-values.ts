import { BLANK, type ColumnKind, type Value } from '#connectors/databases/driver/tables';
import { cellText, type Cell } from '#rows/cell';
import type { Converter } from './converters';
import { isEcho } from './echoes';

/** How an update reads the cells for one column. */
export interface UpdateRule {
  /** The value for a cell that is blank or missing. */
  ifBlank: Value;
  /** Whether empty text is a blank in a text column too. */
  emptyIsBlank: boolean;
  /** Whether an empty list or map is a blank. */
  emptyListIsBlank?: boolean;
  /** See `Binding.unsetNames`. */
  unsetName?: string | undefined;
  /** The place of the input's cell that a reply's value may only echo. */
  echoes?: number | undefined;
  /** Whether a time is as a database spelled it, and is to be compared just so. */
  keepsTimes?: boolean;
}

/** Only a null gives NULL. */
export function updateReader(
  { ifBlank, emptyIsBlank, emptyListIsBlank, unsetName, echoes, keepsTimes }: UpdateRule,
  kind: ColumnKind,
  convert: Converter,
): (cell: Cell, cells: Cell[]) => Value {
  const asItIs = keepsTimes && (kind === 'date' || kind === 'timestamp' || kind === 'instant');
  return (cell, cells) => {
    if (cell === undefined || cell === unsetName || (emptyIsBlank && cell === '')) return ifBlank;
    if (emptyListIsBlank && typeof cell === 'object' && (cell?.json === '[]' || cell?.json === '{}')) return ifBlank;
    if (echoes !== undefined && isEcho(cell, cells[echoes], kind, convert)) return BLANK;
    if (cell === null) return null;
    return asItIs && /^\d{4}/.test(cellText(cell)) ? cellText(cell) : (convert(cell) ?? ifBlank);
  };
}
