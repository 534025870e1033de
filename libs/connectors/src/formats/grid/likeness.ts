import type { SampleRow } from './sample';

const NUMBER_OR_DATE = /^[-+−(]?\p{Sc}?\s?[.,]?\d[\d\s.,'’:/+-]*(?:e[-+]?\d+|T[\d:.+-]+Z?|Z|[AP]M|[%)\p{Sc}])?$/iu;
const OTHER_VALUE =
  /^(?:true|false|\d{1,2}[ -]\p{L}{3,9}[ -]\d{2,4}|[^\s@]+@[^\s@]+\.\w+|https?:\/\/\S+|[\da-f-]{36})$/iu;
const MISSING = /^(?:|-+|\?|n\/?a|nan|null|none|nil|\\N|-?inf(?:inity)?|#.+)$/i;
const PERIOD = /^(?:(?:19|20)\d\d(?:-\d\d){0,2}|\d\d?[/.]\d\d?[/.]\d{2,4})$/;
// prettier-ignore
const USUAL_NAMES = new Set([
  'address', 'category', 'city', 'code', 'comment', 'company', 'country', 'customer', 'department', 'description', 'email',
  'firstname', 'id', 'key', 'label', 'lastname', 'name', 'note', 'notes', 'phone', 'product', 'region', 'role', 'sku',
  'state', 'status', 'surname', 'title', 'type', 'user', 'username', 'value',
]);

/** Whether a text is something that people put in a column, and hardly ever call one. */
export function isValue(text: string): boolean {
  return text.length <= 200 && (NUMBER_OR_DATE.test(text) || OTHER_VALUE.test(text));
}

/** How many of the row's cells are words that stand above a column of values: the best sign of a header. */
export function captionCount(row: SampleRow, below: SampleRow[]): number {
  return row.texts.filter((text, i) => {
    if (isValue(text) || MISSING.test(text)) return false;
    const column = columnOf(below, i);
    return column.filter(isValue).length > column.length * 0.7;
  }).length;
}

export function looksLikeData(row: SampleRow, below: SampleRow[]): boolean {
  const values = row.texts.filter((text, i) => isValue(text) || isSerial(text, columnOf(below, i)));
  return values.length > 0 && captionCount(row, below) === 0 && !namesPeriods(row, below);
}

/** Several words and nothing else. A label such as `Account:` gives export details away. */
export function couldBeHeader({ texts }: SampleRow): boolean {
  return texts.filter(Boolean).length > 1 && !texts.some((text) => isValue(text) || text.endsWith(':'));
}

/** One text, which unlike a date or a label such as `Report:` may as well name a column as be a title. */
export function couldNameColumn({ texts }: SampleRow): boolean {
  const [text, ...others] = texts.filter(Boolean);
  return text !== undefined && others.length === 0 && !isValue(text) && !text.endsWith(':');
}

/** Whether most of the row's cells end in a word that columns are often called, and no cell below them does. */
export function hasUsualNames(row: SampleRow, below: SampleRow[]): boolean {
  const isUsual = (text: string) =>
    USUAL_NAMES.has(
      text
        .split(/[\s_.-]+|(?<=[a-z])(?=[A-Z])/)
        .at(-1)!
        .toLowerCase(),
    );
  const usual = row.texts.filter((text, i) => isUsual(text) && !columnOf(below, i).some(isUsual));
  return usual.length * 2 > row.texts.filter(Boolean).length;
}

/** `C-001` above `C-002` and `C-003`. */
function isSerial(text: string, column: string[]): boolean {
  const pattern = (code: string) => code.replace(/\d+/g, '0');
  return /\d/.test(text) && column.length > 0 && column.every((other) => pattern(other) === pattern(text));
}

/** `country,2023,2024`: years or days that head columns of something else. */
function namesPeriods(row: SampleRow, below: SampleRow[]): boolean {
  const columns = [...row.texts.keys()].filter((i) => isValue(row.texts[i]!));
  const headsOthers = (i: number) => PERIOD.test(row.texts[i]!) && !columnOf(below, i).every((t) => PERIOD.test(t));
  return columns.length > 1 && columns.every(headsOthers);
}

export function columnOf(rows: SampleRow[], index: number): string[] {
  return rows.map(({ texts }) => texts[index] ?? '').filter((text) => !MISSING.test(text));
}
