import type { Precedent } from '#contracts/dataset';
import type { Row } from '../rows/block';
import { dateReadings } from './date-spellings';
import { numberReadings } from './number-spellings';

const MAX_CHARS = 100;
/** The commonest values, which need not be parsed. */
const INTEGER = /^-?\d+$/;
const POINT_DECIMAL = /^-?\d+\.(?:\d\d?|\d{4,})$/;
const SAYS_NOTHING = /^\d{4}-\d\d-\d\d|^\D*$/;

/** Keeps each column's first value of each sort. A `Survey` learns as much from these few as from all the rows. */
export class Precedents {
  private readonly columns = new Map<string, Map<string, Precedent>>();

  constructor(earlier: Precedent[]) {
    for (const { column, line, text } of earlier) this.note(column, line, text);
  }

  get all(): Precedent[] {
    return [...this.columns.values()].flatMap((sorts) => [...sorts.values()]);
  }

  add(fields: string[], { line, cells }: Pick<Row, 'line' | 'cells'>): void {
    // The cells of a row with extra values have shifted, and are evidence for no column.
    if (cells.length > fields.length) return;
    cells.forEach((cell, i) => typeof cell === 'string' && this.note(fields[i]!, line, cell));
  }

  private note(column: string, line: number, text: string): void {
    const sort = sortOf(text.trim());
    if (!sort || this.columns.get(column)?.has(sort)) return;
    const sorts = this.columns.get(column) ?? new Map<string, Precedent>();
    this.columns.set(column, sorts.set(sort, { column, line, text }));
  }
}

/** Values of one sort are the same evidence. Undefined for a value that is none. */
function sortOf(text: string): string | undefined {
  if (text.length > MAX_CHARS || SAYS_NOTHING.test(text)) return undefined;
  if (INTEGER.test(text)) return 'integer';
  if (POINT_DECIMAL.test(text)) return 'point';

  const { '.': point, ',': comma } = numberReadings(text);
  if (point !== comma) {
    if (!point || !comma) return point ? 'point' : 'comma';
    return point.endsWith('.000') ? '1.000' : point.includes('.') ? '1.234' : '1,234';
  }
  const date = dateReadings(text);
  if (!date || date.dayFirst === date.monthFirst) return undefined;
  return [date.dayFirst, date.monthFirst, date.dotted, date.mayStartWithYear].map(Boolean).join();
}
