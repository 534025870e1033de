import { BLANK, type ColumnKind, type Value } from '#connectors/databases/driver/tables';
import { cellText, hasNoValue, type Cell } from '#rows/cell';
import { quoted, ValueError } from '#rows/values/value-error';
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
  /** For a key: the place of an item's cell, which must not give another. */
  agreesWith?: number | undefined;
  /** Whether a time is as a database spelled it, and is to be compared just so. */
  keepsTimes?: boolean;
}

/** Only a null gives NULL. */
export function updateReader(
  { ifBlank, emptyIsBlank, emptyListIsBlank, unsetName, echoes, agreesWith, keepsTimes }: UpdateRule,
  kind: ColumnKind,
  convert: Converter,
): (cell: Cell, cells: Cell[]) => Value {
  const asItIs = keepsTimes && (kind === 'date' || kind === 'timestamp' || kind === 'instant');
  return (cell, cells) => {
    const ofItem = agreesWith === undefined ? undefined : cells[agreesWith];
    if (!hasNoValue(ofItem) && !isEcho(ofItem, cell, kind, convert)) {
      throw new ValueError(
        `an item has ${quoted(ofItem)} and the input ${quoted(cell)}. ` +
          'Say which finds the row, with reply.NAME or input.NAME in output.fields',
      );
    }
    if (cell === undefined || cell === unsetName || (emptyIsBlank && cell === '')) return ifBlank;
    if (emptyListIsBlank && typeof cell === 'object' && (cell?.json === '[]' || cell?.json === '{}')) return ifBlank;
    if (echoes !== undefined && isEcho(cell, cells[echoes], kind, convert)) return BLANK;
    if (cell === null) return null;
    return asItIs && /^\d{4}/.test(cellText(cell)) ? cellText(cell) : (convert(cell) ?? ifBlank);
  };
}
