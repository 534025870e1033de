import { blockCells, decodeRow, type Place, type Row } from '../block';
import { MAX_CELLS } from '../row-pattern';
import { DateFormat } from './date-format';
import { DateSurvey } from './date-survey';
import { NumberSurvey } from './number-survey';

/** A cell that was the first in its column to show something about how numbers or dates are spelled. */
export interface Clue extends Place {
  cell: string | number;
}

/** By column. A `Survey` learns as much from these as from all the rows. Null where the search was given up. */
export type Clues = (Clue[] | null)[];

/** A column with more values that fit no common spelling most likely holds text, which no survey will ask about. */
const MAX_ODD_VALUES = 300;

// Patterns for cells as a block holds them.
const TEXT = String.raw`"[^"\\]*(?:\\.[^"\\]*){0,1000}"`;
const NOT_TEXT = String.raw`[^"{,\]]+|\{"json":${TEXT}\}`;
const SHORT_WORD = '[ !#-/:-[]{0,10}|[A-Z]?[a-z]{1,10}';
const COMPACT_DATE = String.raw`"?(?:19|20)\d{6}\b`;

/** Finds the clues of an input while its blocks are stored, which is before any column's type is known. */
export class ClueFinder {
  private readonly columns: ColumnClues[];
  private rowsWithNoNews = /(?:)/y;

  constructor(width: number) {
    this.columns = Array.from({ length: width > MAX_CELLS ? 0 : width }, () => new ColumnClues());
  }

  get clues(): Clues {
    return this.columns.map(({ clues }) => clues);
  }

  /** One search of the bytes passes over the rows with nothing new, which after the first block are nearly all. */
  add(block: Buffer): void {
    if (this.columns.length === 0) return;
    const text = block.toString('latin1');
    const source = String.raw`(?:\[\d+,\d+${this.columns.map(({ pattern }) => pattern).join('')}\](?:\n|$))*`;
    if (this.rowsWithNoNews.source !== source) this.rowsWithNoNews = new RegExp(source, 'y');
    const { rowsWithNoNews } = this;
    for (rowsWithNoNews.lastIndex = 0; rowsWithNoNews.test(text) && rowsWithNoNews.lastIndex < text.length;) {
      const start = rowsWithNoNews.lastIndex;
      rowsWithNoNews.lastIndex = text.indexOf('\n', start) + 1 || text.length;
      const row = decodeRow(block.toString('utf8', start, rowsWithNoNews.lastIndex));
      // The cells of a row with extra values have shifted, and are evidence for no column.
      if (row.cells.length <= this.columns.length) this.columns.forEach((column, index) => column.add(row, index));
    }
  }
}

const NOWHERE = { fileName: '', column: '' };
const USUAL_DATES = new DateFormat('');

/** Surveys a column as each type that it might get, and keeps the cells that any of them learns from. */
class ColumnClues {
  clues: Clue[] | null = [];
  private readonly numbers = new NumberSurvey(NOWHERE, true);
  private readonly dates = new DateSurvey(NOWHERE, USUAL_DATES, false);
  private readonly instants = new DateSurvey(NOWHERE, USUAL_DATES, true);
  private noNews = new RegExp(`^${this.pattern}$`);
  private oddValues = 0;

  /** For a comma and a cell that can be no clue. A lookahead holds the spellings, so that no failure tries them again. */
  get pattern(): string {
    if (!this.clues) return `,(?:${TEXT}|${NOT_TEXT})`;
    const spellings = [this.numbers.settledValues, this.instants.settledValues, SHORT_WORD].join('|');
    return `,${this.instants.needsSetting ? '' : `(?!${COMPACT_DATE})`}(?:(?="(?:${spellings})")${TEXT}|${NOT_TEXT})`;
  }

  add({ number, line, cells }: Row, index: number): void {
    const cell = cells[index];
    if (!this.clues || (typeof cell !== 'string' && typeof cell !== 'number')) return;
    if (this.noNews.test(blockCells([cell]))) return;
    const before = this.findings;
    if (typeof cell === 'string') this.numbers.add(cell, line);
    this.dates.add(String(cell), line);
    this.instants.add(String(cell), line);
    if (this.findings > before) {
      this.clues.push({ number, line, cell });
      this.noNews = new RegExp(`^${this.pattern}$`);
    } else if (++this.oddValues > MAX_ODD_VALUES) this.clues = null;
  }

  private get findings(): number {
    return this.numbers.findings + this.dates.findings + this.instants.findings;
  }
}
