import { Input } from '#contracts/job';
import { InvalidError } from '#platform/errors';
import { decodeRow, type EncodedRow } from '#rows/block';
import { cellText, type Cell } from '#rows/cell';
import { decodeReject, type Reject } from '#rows/reject';
import type { DatasetRecord } from '../datasets/records';
import { rejectColumns, rowColumn } from '../datasets/rejects-view';
import { isResaved } from './resaved';

/** A rejected row, and its counterpart in the corrected file. */
export interface Correction {
  reject: Reject;
  /** In the corrected file. */
  line: number;
  /** One for each of the input's columns. */
  cells: Cell[];
}

interface CorrectedRow extends Omit<Correction, 'reject'> {
  sourceLine: string;
  isMatched?: true;
}

type Pages = AsyncIterable<EncodedRow[]>;

/**
 * How a rejects file is read when it comes back. Each of its lines is a row and each cell is what it says, though a
 * spreadsheet has dropped the quotes that showed it. The marker for null is one that no cell holds.
 */
export function correctionsSettings(given = Input.create()): Input {
  return { ...given, comment: given.comment ?? '', quote: given.quote ?? '"', nullValues: ['\0'], allowEmpty: true };
}

/** Pairs the rows of a corrected file with the run's rejects. @throws InvalidError unless each has exactly one. */
export async function matchRows(
  file: DatasetRecord,
  rows: Pages,
  columns: string[],
  rejects: Pages,
): Promise<Correction[]> {
  const numbered = file.fields.includes(rowColumn(columns));
  const corrected = await readRows(file, rows, columns, numbered);
  const corrections: Correction[] = [];
  for await (const page of rejects) {
    for (const reject of page.map(decodeReject)) {
      const row = corrected.get(numbered ? `${reject.line} ${reject.number}` : String(reject.line));
      if (!row) continue;
      if (row.isMatched) throw repeatedLine(file, row, 'several rejected rows come from line');
      row.isMatched = true;
      corrections.push({ reject, line: row.line, cells: row.cells });
    }
  }
  for (const { line, sourceLine, isMatched } of corrected.values()) {
    if (isMatched) continue;
    throw new InvalidError(`${file.name}, line ${line}: _line is "${sourceLine}", where this run has no rejected row.`);
  }
  return corrections;
}

/** By `_line`, and by the row's number too if the file has that. */
async function readRows(file: DatasetRecord, rows: Pages, columns: string[], numbered: boolean) {
  const corrected = new Map<string, CorrectedRow>();
  // With no rejects, JSON Lines has not even the names.
  if (file.fields.length === 0) return corrected;
  const keys = ['_line', ...(numbered ? [rowColumn(columns)] : [])].map((name) => placeOf(file, name));
  const places = rejectColumns(columns).map((name) => placeOf(file, name));
  for await (const page of rows) {
    for (const { line, cells } of page.map(decodeRow)) {
      // A spreadsheet saves a row that was cleared as its separators.
      if (cells.every((cell) => cellText(cell) === '')) continue;
      if (cells.length !== file.fields.length) {
        throw new InvalidError(
          `${file.name}, line ${line}: it has ${cells.length} values for ${file.fields.length} columns.`,
        );
      }
      const key = keys.map((at) => cellText(cells[at]).trim());
      const row = { line, sourceLine: key[0]!, cells: places.map((at) => cells[at]) };
      if (corrected.has(key.join(' '))) throw repeatedLine(file, row, 'an earlier row also has the _line');
      corrected.set(key.join(' '), row);
    }
  }
  return corrected;
}

/** A spreadsheet changes a name such as `2025-03` as it does a value. */
function placeOf({ name, fields }: DatasetRecord, column: string): number {
  if (fields.includes(column)) return fields.indexOf(column);
  const [field, another] = fields.filter(
    (it) => it === `'${column}` || it === column.trim() || isResaved(column, it, 'workbook'),
  );
  if (field !== undefined && another === undefined) return fields.indexOf(field);
  throw new InvalidError(`${name} has no column "${column}". Correct a copy of the run's rejects file.`);
}

function repeatedLine({ name }: DatasetRecord, { line, sourceLine }: CorrectedRow, problem: string): InvalidError {
  return new InvalidError(
    `${name}, line ${line}: ${problem} ${sourceLine}. Keep each row once, with all the columns that "rowcall rejects" prints.`,
  );
}
