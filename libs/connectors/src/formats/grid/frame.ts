import type { Input } from '#contracts/job';
import { badInput, badLine } from '../core/bad-input';
import { uniqueNames } from '../core/field-names';
import { describe, findHeader } from './find-header';
import type { Grid } from './grid';
import { captionCount, isValue } from './likeness';
import { extentOf, type Sample, type SampleRow } from './sample';

/** Where the table lies in a grid. */
export interface Frame {
  fields: string[];
  /** 0 when no line holds the names. */
  headerLine: number;
  /** No row starts above this line. */
  dataLine: number;
  /** How many cells without a name or any value the header starts with. Only a worksheet has such a margin. */
  margin: number;
  /** How many such cells trailing separators add to the header. */
  emptyColumns: number;
  /** How many empty cells beyond the fields are only trailing separators. */
  spareCells: number;
}

export function frameOf({ name, layout }: Grid, sample: Sample, settings: Input): Frame {
  const logger = loggerHeading(name, sample);
  const guess = () => logger?.header ?? findHeader(name, sample, settings.comment);
  const header = givenHeader(name, sample, settings) ?? (settings.fields.length > 0 ? undefined : guess());

  const headerLine = header?.line ?? 0;
  const loggerDataLine = logger && logger.header === header ? logger.dataLine : 0;
  const dataLine = settings.dataLine || loggerDataLine || headerLine + 1;
  if (dataLine <= headerLine) {
    throw badInput(name, `input.dataLine must be below the header on line ${headerLine}, or input.fields be set.`);
  }
  const rows = sample.rows.filter(({ line }) => line >= dataLine);
  if (!settings.dataLine && !loggerDataLine) {
    if (header) refuseSecondHeading(name, header, rows);
    else refuseNamesAsRow(name, settings.fields, rows[0]);
  }

  const place = { headerLine, dataLine, margin: 0, emptyColumns: 0 };
  if (!header || settings.fields.length > 0) {
    return { ...place, fields: uniqueNames(settings.fields), spareCells: trailingCells(rows, settings.fields.length) };
  }

  const names = usedNames(header, rows);
  if (layout.format === 'XLSX') {
    const margin = Math.min(...[header, ...rows].map(({ texts }) => Math.max(0, texts.findIndex(Boolean))));
    return { ...place, fields: uniqueNames(names.slice(margin)), margin, spareCells: 0 };
  }
  const emptyColumns = header.texts.length - names.length;
  const spareCells = Math.max(emptyColumns, trailingCells(rows, names.length));
  return { ...place, fields: uniqueNames(names), emptyColumns, spareCells };
}

function givenHeader(name: string, { rows: [first] }: Sample, { headerLine }: Input): SampleRow | undefined {
  if (!headerLine) return undefined;
  if (first?.line !== headerLine) throw badLine(name, headerLine, 'input.headerLine points here, at no column names.');
  return first;
}

/** Two formats of data loggers put a known number of lines between the names and the data. */
function loggerHeading(name: string, { rows, comments }: Sample): { header: SampleRow; dataLine: number } | undefined {
  const [first, second] = rows;
  if (!first || !second) return undefined;
  if (first.texts[0] === 'TOA5' && !second.texts.some(isValue)) return { header: second, dataLine: second.line + 3 };

  const couldBeRdb = comments.length > 0 || /\.rdb(\.gz)?$/i.test(name);
  const hasFormats = second.texts.every((text) => /^\d+[sdn]$/i.test(text));
  return couldBeRdb && hasFormats ? { header: first, dataLine: second.line + 1 } : undefined;
}

/** One word in a column of numbers is a bad value. A row with nothing else is units, or the real header. */
function refuseSecondHeading(name: string, header: SampleRow, [row, ...below]: SampleRow[]): void {
  if (!row || row.texts.some(isValue)) return;
  const captions = captionCount(row, below);
  const hasUnit = row.texts.some((text) => /^[([].+[)\]]$/.test(text));
  const leavesGaps = [header, row].some(({ texts }) => texts.slice(1, extentOf(row)).includes('') || texts[0] === '');
  if (captions === 0 || (captions === 1 && !hasUnit && !leavesGaps)) return;
  throw badLine(
    name,
    row.line,
    `${describe(row)} looks like units or a second header. Set input.dataLine: ${below[0]!.line} to skip it, ` +
      `input.headerLine: ${row.line} if it holds the column names, or input.dataLine: ${row.line} if it is a row.`,
  );
}

function refuseNamesAsRow(name: string, fields: string[], row: SampleRow | undefined): void {
  if (!row || !fields.every((field, i) => field.toLowerCase() === row.texts[i]?.toLowerCase())) return;
  throw badLine(
    name,
    row.line,
    `this line repeats input.fields, which is for files without a header. Leave that out, ` +
      `or set input.dataLine: ${row.line} if the line is a row.`,
  );
}

/** The header's names, without those at its end that are empty above empty cells. */
function usedNames(header: SampleRow, rows: SampleRow[]): string[] {
  const regular = rows.filter(({ texts }) => texts.length <= header.texts.length);
  return header.texts.slice(0, Math.max(extentOf(header), ...regular.map(extentOf)));
}

/**
 * An empty extra cell is a trailing separator if all rows have it, or if the last column is never empty. Otherwise it
 * may be that column's value, pushed out by a stray separator, and the row has to stay ragged.
 */
function trailingCells(rows: SampleRow[], width: number): number {
  if (rows.length === 0) return 0;
  const inEveryRow = Math.min(...rows.map(({ texts }) => texts.length - width));
  return Math.max(inEveryRow, rows.every(({ texts }) => texts[width - 1] !== '') ? 1 : 0);
}
