import { isDeepStrictEqual } from 'node:util';
import { BLANK, type ColumnKind, type Value } from '#connectors/databases/driver/tables';
import { cellText, hasNoValue, type Cell } from '#rows/cell';
import { parseExactJson } from '#rows/exact-json';
import { ValueError } from '#rows/values/value-error';
import type { Converter } from './converters';

/** How an update reads the cells for one column. */
export interface UpdateRule {
  /** The value for a cell that is blank or missing. */
  ifBlank: Value;
  /** Whether empty text is a blank in a text column too. */
  emptyIsBlank: boolean;
  /** Whether an empty list or map is a blank. */
  emptyListIsBlank?: boolean;
  /** The place of the input's cell that a reply's value may only echo. */
  echoes?: number | undefined;
  /** Whether a time is as a database spelled it, and is to be compared just so. */
  keepsTimes?: boolean;
}

/** Only a null gives NULL. */
export function updateReader(
  { ifBlank, emptyIsBlank, emptyListIsBlank, echoes, keepsTimes }: UpdateRule,
  kind: ColumnKind,
  convert: Converter,
): (cell: Cell, cells: Cell[]) => Value {
  const asItIs = keepsTimes && (kind === 'date' || kind === 'timestamp' || kind === 'instant');
  return (cell, cells) => {
    if (cell === undefined || (emptyIsBlank && cell === '')) return ifBlank;
    if (emptyListIsBlank && typeof cell === 'object' && (cell?.json === '[]' || cell?.json === '{}')) return ifBlank;
    if (echoes !== undefined && isEcho(cell, cells[echoes], kind, convert)) return BLANK;
    if (cell === null) return null;
    return asItIs && /^\d{4}/.test(cellText(cell)) ? cellText(cell) : (convert(cell) ?? ifBlank);
  };
}

/** A service may send back 1.5 for 1.50, a time in another zone, or an object with its keys in another order. */
function isEcho(reply: Cell, input: Cell, kind: ColumnKind, convert: Converter): boolean {
  if (cellText(reply) === cellText(input)) return true;
  if (hasNoValue(reply) || hasNoValue(input) || kind === 'text') return false;
  try {
    const [one, other] = [reply, input].map((cell) => meaningOf(convert(cell), kind));
    return isDeepStrictEqual(one, other);
  } catch (error) {
    if (error instanceof ValueError) return false;
    throw error;
  }
}

function meaningOf(value: Value, kind: ColumnKind): unknown {
  if (value === null) return value;
  if (kind === 'json') return parseExactJson(value);
  return kind === 'decimal' || kind === 'real' ? value.replace(/(\.\d*[1-9])0+$|\.0+$/, '$1') : value;
}
