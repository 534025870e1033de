import type { Convention } from '#contracts/batch_processor';
import type { Layout, Precedent } from '#contracts/dataset';
import type { Row } from '../block';
import { dateReadings } from './date-spellings';
import { numberReadings } from './number-spellings';

const MAX_CHARS = 100;
/** The commonest values, which need not be parsed. */
const INTEGER = /^-?\d+$/;
const POINT_DECIMAL = /^-?\d+\.(?:\d\d?|\d{4,})$/;
const SAYS_NOTHING = /^\d{4}-\d\d-\d\d|^\P{Nd}*$/u;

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

  /** Returns the value as a precedent if it is the first of its sort. */
  note(column: string, line: number, text: string): Precedent | undefined {
    const sort = sortOf(text.trim());
    if (!sort || this.columns.get(column)?.has(sort)) return undefined;
    const precedent = { column, line, text, reader: '' };
    const sorts = this.columns.get(column) ?? new Map<string, Precedent>();
    this.columns.set(column, sorts.set(sort, precedent));
    return precedent;
  }
}

/**
 * One place where a job reads numbers and dates from text: its input, or an output that goes into a table. A watched
 * file cannot show how such text is spelled once a script has sorted or made it, so each place keeps its own precedents.
 */
export class Reader {
  private readonly name: string;

  constructor(job: string, place: string) {
    this.name = `${job}/${place}`;
  }

  /** The layout without the precedents of other readers. */
  view(layout: Layout): Layout {
    return { ...layout, precedents: layout.precedents.filter(({ reader }) => reader === '' || reader === this.name) };
  }

  /** What it is to be shown again with the file's next rows. */
  learned(conventions: Record<string, Convention>): Precedent[] {
    return Object.values(conventions).flatMap(({ precedents }) =>
      precedents.map((it) => ({ ...it, reader: this.name })),
    );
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
