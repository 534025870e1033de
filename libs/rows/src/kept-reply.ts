import type { EncodedRow } from './block';
import { textJson } from './cell';
import { WHOLE_REPLY } from './column-limit';
import { NONE } from './own-json';

// An open-ended output keeps each reply whole, as the row's last cell: a JSON object inside a JSON string. This reads
// its members where they lie, still escaped, since decoding and encoding them would take several times as long.

/** No string can hold this, because its quotes would be escaped. */
const CELL_START = ',{"json":"{';
const CELL_END = '"}]';
const [QUOTE, BACKSLASH, COLON, COMMA, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\:,[]{}');

/** Each key of the rows' replies, in order, with the first row that has it. */
export function replyKeysOf(rows: EncodedRow[]): [key: string, row: EncodedRow][] {
  const keys = new Map<string, EncodedRow>();
  for (const row of rows) eachMember(row, (key) => keys.has(key) || keys.set(key, row));
  return [...keys].map(([key, row]) => [textOf(key), row]);
}

/** Gives a row a cell for each of these keys in place of its reply. `WHOLE_REPLY` stands for the reply itself. */
export function replySpreader(keys: string[]): (row: EncodedRow) => EncodedRow {
  const places = new Map(keys.map((key, place) => [JSON.stringify(JSON.stringify(key)).slice(1, -1), place]));
  const placeOfWhole = keys.indexOf(WHOLE_REPLY);
  const lacking = keys.map(() => NONE);
  return (row) => {
    const cells = lacking.slice();
    const start = eachMember(row, (key, from, to) => {
      const place = places.get(key);
      if (place !== undefined) cells[place] = cellOf(row.slice(from, to));
    });
    if (cells[placeOfWhole] === NONE) cells[placeOfWhole] = row.slice(start + 1, -1) || NONE;
    let spread = row.slice(0, start);
    for (const cell of cells) spread += `,${cell}`;
    return `${spread}]`;
  };
}

/** Visits each key with the place of its value. Returns where the reply's cell starts. A dry run's rows have none. */
function eachMember(row: EncodedRow, visit: (key: string, from: number, to: number) => unknown): number {
  const start = row.endsWith(CELL_END) ? row.lastIndexOf(CELL_START) : -1;
  if (start < 0) return row.length - 1;
  let [depth, keyStart, valueStart, inText] = [0, start + CELL_START.length, 0, false];
  for (let at = keyStart, end = row.length - CELL_END.length; at < end; at++) {
    const code = row.charCodeAt(at);
    if (code === BACKSLASH) {
      const escaped = row.charCodeAt(++at);
      if (escaped === QUOTE) inText = !inText;
      // This is the reply's own backslash. A quote or a backslash that it escapes is escaped once more.
      else if (escaped === BACKSLASH && row.charCodeAt(at + 1) === BACKSLASH) at += 2;
    } else if (inText) continue;
    else if (code === OPEN_OBJECT || code === OPEN_ARRAY) depth++;
    else if (depth > 0) depth -= code === CLOSE_OBJECT || code === CLOSE_ARRAY ? 1 : 0;
    else if (code === COLON) valueStart = at + 1;
    else if ((code === COMMA || code === CLOSE_OBJECT) && valueStart > keyStart) {
      visit(row.slice(keyStart, valueStart - 1), valueStart, at);
      keyStart = at + 1;
    }
  }
  return start;
}

/** A member's value, as a block holds that cell. */
function cellOf(value: string): string {
  const first = value.charCodeAt(0);
  if (first === BACKSLASH) {
    return value.indexOf('\\', 2) === value.length - 2 ? `"${value.slice(2, -2)}"` : textJson(textOf(value));
  }
  const isNested = first === OPEN_OBJECT || first === OPEN_ARRAY;
  return !isNested && (String(Number(value)) === value || /^[tfn]/.test(value)) ? value : `{"json":"${value}"}`;
}

function textOf(escaped: string): string {
  return JSON.parse(JSON.parse(`"${escaped}"`) as string) as string;
}
