import { cellText, type Cell } from '#rows/cell';
import { badLine } from '../core/bad-input';
import type { Entry } from '../grid/grid';
import { checkColumnCount, checkRecordLength } from '../core/limits';
import type { XmlVisitor } from './archive';
import { CellText } from './cell-text';
import { plainNumber } from './numbers';
import type { Sheet, Workbook } from './workbook';

/** @param comment rows whose first cell starts with this are comments. By default none is, as in Excel. */
export async function* entriesOf(workbook: Workbook, sheet: Sheet, comment = ''): AsyncIterable<Entry[]> {
  const rows = new RowCollector(workbook, comment);
  for await (const _ of workbook.archive.visitInSteps(sheet.path, rows)) yield rows.entries.splice(0);
}

class RowCollector implements XmlVisitor {
  readonly entries: Entry[] = [];
  private readonly content = new CellText();
  private row = { line: 0, cells: [] as Cell[], length: 0 };
  private cell = { column: -1, type: 'n', style: 0, hasFormula: false };

  constructor(
    private readonly workbook: Workbook,
    private readonly comment: string,
  ) {}

  open(element: string, { r: place, t: type = 'n', s: style }: Record<string, string>): void {
    if (element === 'row') {
      const next = this.row.line + 1;
      this.row = { line: Number(place ?? next), cells: [], length: 0 };
      this.cell.column = -1;
      if (this.row.line > next) this.entries.push({ kind: 'blank', line: next, text: '', cells: [] });
    } else if (element === 'c') {
      const column = place ? columnIndex(place) : this.cell.column + 1;
      this.cell = { column, type, style: Number(style ?? 0), hasFormula: false };
    } else if (element === 'f') {
      this.cell.hasFormula = true;
    }
    this.content.open(element);
  }

  text(text: string): void {
    this.content.add(text);
  }

  close(element: string): void {
    this.content.close(element);
    if (element === 'c') this.endCell();
    else if (element === 'row') this.endRow();
  }

  private endCell(): void {
    const { row, cell } = this;
    const value = this.valueOf(this.content.take());
    if (value === null) return;
    const { name } = this.workbook.archive;
    checkColumnCount(name, row.line, cell.column + 1);
    checkRecordLength(name, row.line, (row.length += typeof value === 'string' ? value.length : 0));
    while (row.cells.length < cell.column) row.cells.push(null);
    row.cells[cell.column] = value;
  }

  private valueOf(stored: string | undefined): Cell {
    const { type, style, hasFormula } = this.cell;
    // Libraries that cannot calculate store 0 in place of a result.
    if (hasFormula && stored === '0' && type === 'n' && this.workbook.awaitsCalculation) {
      throw this.badCell(
        'has a formula that is yet to be calculated. Recalculate the workbook in a spreadsheet and save it',
      );
    }
    if (stored !== undefined && (type === 'str' || type === 'inlineStr')) return stored;
    if (!stored && hasFormula) throw this.badCell('has a formula with no result. Open and save it in a spreadsheet');
    if (!stored) return null;
    if (type === 'b') return stored === '1' || stored === 'true';
    if (type === 'e' || type === 'd') return stored;

    const number = Number(stored);
    const value = type === 's' ? this.workbook.sharedTexts[number] : number;
    if (value === undefined || !Number.isFinite(number)) throw this.badCell('is damaged');
    return typeof value === 'string' ? value : (this.workbook.numberReaders[style] ?? plainNumber)(value);
  }

  private endRow(): void {
    const { line, cells } = this.row;
    const text = cellText(cells[0]);
    // Formulas that give "" fill whole sheets, but a lone inline text is how a writer says that an empty row is meant.
    const meant = cells.length === 1 && this.cell.column === 0 && this.cell.type === 'inlineStr';
    const blank = !meant && cells.every((cell) => cellText(cell).trim() === '');
    const isComment = this.comment !== '' && text.startsWith(this.comment);
    this.entries.push({ kind: blank ? 'blank' : isComment ? 'comment' : 'row', line, text, cells });
  }

  private badCell(problem: string): Error {
    return badLine(this.workbook.archive.name, this.row.line, `column ${this.cell.column + 1} ${problem}.`);
  }
}

/** `C7` is in column 2. */
function columnIndex(address: string): number {
  let column = 0;
  for (let i = 0; address.charCodeAt(i) >= 65; i++) column = column * 26 + (address.charCodeAt(i) % 32);
  return column - 1;
}
