import escapeRegExp from 'escape-string-regexp';
import { joinUndecoded, splitUndecoded, type UndecodedRow } from './block';
import { type Cell, cellOf, NEEDS_ESCAPE, textJson } from './cell';
import { NONE } from './own-json';
import { fromByteString, toByteString } from './byte-strings';
import { Char } from './bytes';

// An open-ended output keeps each reply whole, as the row's last cell: a JSON object inside a JSON string. This reads
// its members where they lie, still escaped, since decoding and encoding them would take several times as long.

/** No string can hold this, because its quotes would be escaped. */
const CELL_START = ',{"json":"{';
const CELL_END = '"}]';
/** Captures text that has no escapes, without its closing quote, or else a value that is its own cell. */
const PLAIN_VALUE = String.raw`(?:\\("[^\\]*)\\"|((?!-0[,}])-?(?:0|[1-9]\d{0,8})(?:\.\d{0,5}[1-9])?|true|false|null))`;
/** Far below the size at which an expression no longer compiles. */
const MAX_PATTERN_CHARS = 10_000;
const { Quote, Comma, Backslash, OpenBracket, CloseBracket, OpenBrace, CloseBrace } = Char;

/** Stands for the reply itself among keys. It is no text, since a reply can have any text as a key. */
export const WHOLE = Symbol('the whole reply');
export type ReplyPart = string | typeof WHOLE;

/** The cell for a reply. Most are flat and have only plain text, and are then written without `JSON.stringify`. */
export function keptReply(reply: Record<string, unknown>): Cell {
  let [json, escaped, comma] = ['', '', ''];
  for (const key in reply) {
    const value = reply[key];
    const isText = typeof value === 'string';
    const isPlain = isText
      ? !NEEDS_ESCAPE.test(value)
      : Number.isFinite(value) || typeof value === 'boolean' || value === null;
    if (!isPlain || NEEDS_ESCAPE.test(key)) return cellOf(reply);
    json += `${comma}"${key}":${isText ? `"${value}"` : String(value)}`;
    escaped += `${comma}\\"${key}\\":${isText ? `\\"${value}\\"` : String(value)}`;
    comma = ',';
  }
  return { json: `{${json}}`, escaped: `{${escaped}}` };
}

/** Each key of the rows' replies, in order, with the first row that has it. */
export function replyKeysOf(rows: UndecodedRow[]): [key: string, row: UndecodedRow][] {
  const keys = new Map<string, UndecodedRow>();
  let likeTheFirst: RegExp | undefined;
  for (const row of rows) {
    if (likeTheFirst?.test(row)) continue;
    eachMember(row, (key) => keys.has(key) || keys.set(key, row));
    likeTheFirst ??= plainReply([...keys.keys()]);
  }
  return [...keys].map(([key, row]) => [textOf(fromByteString(key)), row]);
}

/** Gives each row of a block a cell for each of these keys in place of its reply. */
export function replySpreader(keys: ReplyPart[]): (block: Buffer, pageRows?: number) => Iterable<Buffer> {
  const spread = rowSpreader(keys);
  return function* (block, pageRows = Infinity) {
    for (const rows = splitUndecoded(block); rows.length > 0;)
      yield joinUndecoded(rows.splice(0, pageRows).map(spread));
  };
}

function rowSpreader(keys: ReplyPart[]): (row: UndecodedRow) => UndecodedRow {
  // A key is spelled with its quotes, so none is empty.
  const spelled = keys.map((key) =>
    key === WHOLE ? '' : toByteString(JSON.stringify(JSON.stringify(key))).slice(1, -1),
  );
  const places = new Map(spelled.map((key, place) => [key, place]));
  // A key may be asked for twice.
  const order = spelled.map((key) => places.get(key)!);
  const plain = plainReply(spelled);
  const placeOfWhole = places.get('');
  const lacking = keys.map(() => NONE);
  return (row) => {
    const match = plain.exec(row);
    if (match) return spreadPlain(match);
    const cells = lacking.slice();
    const start = eachMember(row, (key, from, to) => {
      const place = places.get(key);
      if (place !== undefined) cells[place] = memberCell(row.slice(from, to));
    });
    if (placeOfWhole !== undefined) cells[placeOfWhole] = row.slice(start + 1, -1) || NONE;
    let spread = row.slice(0, start);
    for (const place of order) spread += `,${cells[place]}`;
    return `${spread}]`;
  };
}

/** Matches a reply that has just these keys, in this order, and only plain values. It is three times as quick as a scan. */
function plainReply(spelledKeys: string[]): RegExp {
  const members = spelledKeys.map((key) => `${escapeRegExp(key)}:${PLAIN_VALUE}`).join();
  if (members.length > MAX_PATTERN_CHARS) return /(?!)/;
  return new RegExp(`${escapeRegExp(CELL_START)}${members}\\}${escapeRegExp(CELL_END)}$`);
}

function spreadPlain(match: RegExpExecArray): UndecodedRow {
  let spread = match.input.slice(0, match.index);
  for (let at = 1; at < match.length; at += 2) spread += match[at] ? `,${match[at]}"` : `,${match[at + 1]}`;
  return `${spread}]`;
}

/** Visits each key with the place of its value. Returns where the reply's cell starts. A dry run's rows have none. */
function eachMember(row: UndecodedRow, visit: (key: string, from: number, to: number) => unknown): number {
  const start = row.endsWith(CELL_END) ? row.lastIndexOf(CELL_START) : -1;
  if (start < 0) return row.length - 1;
  for (let at = start + CELL_START.length; row.charCodeAt(at) === Backslash; at++) {
    const colon = closingQuote(row, at + 1) + 1;
    visit(row.slice(at, colon), colon + 1, (at = valueEnd(row, colon + 1)));
  }
  return start;
}

function valueEnd(row: string, at: number): number {
  for (let depth = 0; at < row.length; at++) {
    const code = row.charCodeAt(at);
    if (code === Backslash) at = row.charCodeAt(++at) === Quote ? closingQuote(row, at) : at;
    else if (code === OpenBrace || code === OpenBracket) depth++;
    else if (code === CloseBrace || code === CloseBracket ? depth-- === 0 : code === Comma && depth === 0) break;
  }
  return at;
}

function closingQuote(row: string, at: number): number {
  while (++at < row.length) {
    if (row.charCodeAt(at) !== Backslash) continue;
    if (row.charCodeAt(++at) === Quote) break;
    // This is the text's own backslash. A quote or a backslash that it escapes is escaped once more.
    if (row.charCodeAt(at + 1) === Backslash) at += 2;
  }
  return at;
}

/** A member's value, as a block holds that cell. */
function memberCell(value: string): string {
  const first = value.charCodeAt(0);
  if (first === Backslash) {
    return value.indexOf('\\', 2) === value.length - 2 ? `"${value.slice(2, -2)}"` : textJson(textOf(value));
  }
  const isNested = first === OpenBrace || first === OpenBracket;
  return !isNested && (String(Number(value)) === value || /^[tfn]/.test(value)) ? value : `{"json":"${value}"}`;
}

function textOf(escaped: string): string {
  return JSON.parse(JSON.parse(`"${escaped}"`) as string) as string;
}
