import type { Convention } from '#contracts/batch_processor';
import type { Layout, Precedent } from '#contracts/dataset';
import type { Input } from '#contracts/job';
import { decodeRow, type EncodedRow, type Place, type Row } from '../block';
import type { Cell } from '../cell';
import { fileFinder } from '../places';
import { RowPattern, VERBATIM } from '../row-pattern';
import type { Clues } from './clues';
import { DateSurvey } from './date-survey';
import { NumberSurvey, type NumberContext } from './number-survey';
import { Precedents } from './precedents';
import { settingsOf, type Settings } from './settings';
import type { ColumnPlace } from './sighting';

/** A column that becomes a number or a date. One column may appear with several kinds. */
export interface TypedColumn {
  index: number;
  name: string;
  kind: 'integer' | 'real' | 'date' | 'instant';
}

interface SurveyedColumn {
  index: number;
  name: string;
  /** Each is left out where the column is not of that type, or the job's settings already settle it. */
  numbers: NumberSurvey | undefined;
  dates: DateSurvey | undefined;
  /** Those that its own values have set. */
  precedents: Precedent[];
}

/**
 * Decides how each typed column spells its numbers and dates, from all of its values and before any call, so that
 * every partition reads them alike. It keeps a few values for each column, however many rows it sees. A value that
 * no convention can read is passed over: it will be a bad row, and says nothing about the others.
 */
export class Survey {
  private readonly columns: SurveyedColumn[];
  private readonly pointIsUsual: boolean;
  private readonly hasDateFormat: boolean;
  private readonly fileOf: (row: number) => string;
  /** Kept only where more rows may follow. */
  private readonly precedents: Precedents | undefined;

  /** @throws InvalidError if `decimalMark`, `dateFormat` or `timeZone` is wrong. */
  constructor(columns: TypedColumn[], input: Input, layout: Layout, fileName: string) {
    const settings = settingsOf(input);
    const names = new Map(columns.map(({ index, name }) => [index, name]));
    this.columns = [...names].map(([index, name]) => {
      const kinds = new Set(columns.filter((column) => column.index === index).map(({ kind }) => kind));
      return { index, name, precedents: [], ...surveysFor(kinds, { fileName, column: name }, settings) };
    });
    // Where the comma is the decimal mark, spreadsheets separate values with something else.
    this.pointIsUsual = layout.format !== 'DELIMITED' || layout.delimiter === ',';
    this.hasDateFormat = input.dateFormat !== '';
    this.fileOf = fileFinder(layout.files);
    this.precedents = layout.watched ? new Precedents(layout.precedents) : undefined;
    this.follow(layout.precedents);
  }

  add(row: Row): void {
    for (const column of this.columns) this.addCell(column, row, row.cells[column.index]);
  }

  /** Takes an input's clues in place of its rows. If they cannot stand for those, it takes none and returns false. */
  addClues(clues: Clues): boolean {
    const open = this.columns.filter(({ numbers, dates }) => numbers ?? dates ?? this.precedents);
    // Clues are picked by the usual spellings, and a job's own date format reads more than those.
    if (open.some(({ index, dates }) => !clues[index] || (dates && this.hasDateFormat))) return false;
    for (const column of open) for (const clue of clues[column.index]!) this.addCell(column, clue, clue.cell);
    return true;
  }

  /** Decodes only those of the rows that could change the decision, which after the first few are seldom any. */
  addEncoded(rows: EncodedRow[], width: number): void {
    const cells = Array<string>(width).fill(VERBATIM);
    for (const { index, numbers, dates } of this.columns) {
      cells[index] = numbers && dates ? '' : ((numbers ?? dates)?.settledValues ?? VERBATIM);
    }
    const settled = new RowPattern(cells);
    for (const row of rows.filter((it) => !settled.fits(it)).map(decodeRow)) {
      // The cells of a row with extra values have shifted, and are evidence for no column.
      if (row.cells.length <= width) this.add(row);
    }
  }

  /**
   * The convention of every typed column, by name.
   *
   * @throws InvalidError if a column stays ambiguous, contradicts itself or needs a time zone.
   */
  decide(): Record<string, Convention> {
    const context = this.numberContext();
    return Object.fromEntries(
      this.columns.map(({ name, numbers, dates, precedents }) => [
        name,
        {
          decimalMark: numbers?.decide(context) ?? '',
          dayFirst: dates?.decide(),
          precedents,
        },
      ]),
    );
  }

  private addCell({ name, numbers, dates, precedents }: SurveyedColumn, { number, line }: Place, cell: Cell): void {
    const file = this.fileOf(number);
    if (typeof cell === 'string') {
      numbers?.add(cell, line, file);
      dates?.add(cell, line, file);
      const precedent = this.precedents?.note(name, line, cell);
      if (precedent) precedents.push(precedent);
    } else if (typeof cell === 'number') {
      dates?.add(String(cell), line, file);
    }
  }

  /** Earlier rows are evidence, and what was assumed in reading them cannot be taken back. */
  private follow(precedents: Precedent[]): void {
    for (const { name, numbers, dates } of this.columns) {
      for (const { text, line } of precedents.filter(({ column }) => column === name)) {
        numbers?.add(text, line);
        dates?.add(text, line);
      }
    }
    const context = this.numberContext();
    for (const { numbers, dates } of this.columns) {
      numbers?.keepAssumption(context);
      dates?.keepAssumption();
    }
  }

  private numberContext(): NumberContext {
    const shownMarks = new Set(this.columns.flatMap(({ numbers }) => numbers?.shownMark ?? []));
    return { othersMark: shownMarks.size === 1 ? [...shownMarks][0] : undefined, pointIsUsual: this.pointIsUsual };
  }
}

function surveysFor(
  kinds: Set<TypedColumn['kind']>,
  place: ColumnPlace,
  settings: Settings,
): Pick<SurveyedColumn, 'numbers' | 'dates'> {
  const needsMark = (kinds.has('integer') || kinds.has('real')) && !settings.decimalMark;
  const needsOrder = (kinds.has('date') || kinds.has('instant')) && settings.dateFormat.dayFirst === undefined;
  const needsZone = kinds.has('instant') && !settings.timeZone;
  return {
    numbers: needsMark ? new NumberSurvey(place, kinds.has('integer')) : undefined,
    dates: needsOrder || needsZone ? new DateSurvey(place, settings.dateFormat, needsZone) : undefined,
  };
}
