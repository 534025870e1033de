import { isDeepStrictEqual } from 'node:util';
import { quoted } from '#rows/values/value-error';
import { badLine } from '../core/bad-input';
import { withoutMarker } from './comments';
import type { Entry } from './grid';
import { captionCount, couldBeHeader, couldNameColumn, hasUsualNames, isValue, looksLikeData } from './likeness';
import { commonest, extentOf, textsOf, type Sample, type SampleRow } from './sample';

/** How far down a header is looked for. */
const MAX_TITLE_ROWS = 50;

/** Picks the row of column names. The rows above it are dropped, so a file that leaves any doubt is refused. */
export function findHeader(name: string, { rows, comments }: Sample, marker?: string): SampleRow | undefined {
  const [first] = rows;
  if (!first) return undefined;
  const below = (row: SampleRow) =>
    rows.slice(rows.indexOf(row) + 1).filter(({ texts }) => !isDeepStrictEqual(texts, row.texts));
  const { spans, length } = tableShape(rows);
  const top = rows.find(spans) ?? first;

  // Export details can be as wide as the table. Then a blank line sets them apart.
  const fresh = below(top)
    .slice(0, MAX_TITLE_ROWS)
    .find((row) => row.afterGap);
  if (fresh && spans(fresh) && startsTable(fresh, below(fresh))) {
    if (top.texts.some(isValue) || (top.texts.length !== length && !couldBeHeader(top))) return fresh;
    throw twoHeaders(name, top, fresh);
  }

  const isData = looksLikeData(top, below(top));
  const commented = commentedNames(comments, marker, [extentOf(top), length]);
  if (commented && (isData || couldBeRow(top, below(top)))) {
    throw badLine(
      name,
      commented.line,
      `the column names could be ${describe(commented)} in this comment. Set input.headerLine: ${commented.line} if they ` +
        `are, input.headerLine: ${top.line} if they are ${describe(top)}, or else name the columns in input.fields.`,
    );
  }
  if (isData) {
    // The header is the first row after all, and it is this row that is too long.
    if (top !== first && filledCount(first) > 1 && !first.texts.some(isValue)) return first;
    throw badLine(
      name,
      top.line,
      `${describe(top)} looks like data, where column names are expected. Name the columns in input.fields` +
        `${top === first ? '' : ` and set input.dataLine: ${top.line}`}, ` +
        `or set input.headerLine: ${first.line} if line ${first.line} does hold the names.${oneColumnAdvice(first, top)}`,
    );
  }
  if (top === first) return top;
  if (!outranks(top, first, below(top))) throw twoHeaders(name, first, top);
  const loneName = couldBeRow(top, below(top)) && rows.slice(0, rows.indexOf(top)).find(couldNameColumn);
  if (loneName) throw twoHeaders(name, loneName, top);
  return top;
}

/** Words above words, with nothing to show that they are names. */
function couldBeRow(row: SampleRow, below: SampleRow[]): boolean {
  return !row.texts.some(isValue) && captionCount(row, below) === 0 && !hasUsualNames(row, below);
}

/** The comment that reads most like the header of a table with one of these widths. */
function commentedNames(comments: Entry[], marker: string | undefined, widths: number[]): SampleRow | undefined {
  const fitting = comments
    .map((comment) => {
      const [start = '', ...others] = textsOf(comment);
      return { line: comment.line, texts: [withoutMarker(start, marker), ...others], afterGap: false };
    })
    .filter((row) => widths.includes(extentOf(row)) && /\p{L}/u.test(row.texts.join()))
    // Any remark is as wide as a single column, so there it must be short as well.
    .filter((row) => couldBeHeader(row) || (couldNameColumn(row) && row.texts[0]!.split(' ').length <= 3));
  return fitting.findLast((row) => hasUsualNames(row, [])) ?? fitting.at(-1);
}

/** Whether `row` is plainly the header, and not a row that is too long for the names in `first`. */
function outranks(row: SampleRow, first: SampleRow, below: SampleRow[]): boolean {
  if (filledCount(first) > 1 && row.texts.some(isValue)) return false;
  // An extra value can be anything, so only the columns that both lines have can speak against the first.
  const shared = { ...row, texts: row.texts.slice(0, extentOf(first)) };
  const captions = captionCount(row, below);
  if (couldBeHeader(first)) return captionCount(shared, below) > 0 && (row.afterGap || captions > 1);
  return captions > 0 ? row.afterGap || !looksLikeData(shared, below) : row.afterGap;
}

/** Measures the lower half of the sample, which is clear of titles. */
function tableShape(rows: SampleRow[]): { length: number; spans: (row: SampleRow) => boolean } {
  const body = rows.slice(Math.floor(rows.length / 2));
  const extent = commonest(body.map(extentOf));
  const length = commonest(body.map(({ texts }) => texts.length));
  // A header's last names may be missing, but unlike a title it fills most of its cells.
  const mostlyNamed = (row: SampleRow) =>
    row.texts.length >= extent && filledCount(row) * 2 > extent && !row.texts.some(isValue);
  return {
    length,
    spans: (row) => row.texts.length >= Math.min(length, 2) && (extentOf(row) >= extent || mostlyNamed(row)),
  };
}

function startsTable(row: SampleRow, below: SampleRow[]): boolean {
  return below[0]?.afterGap === false && !row.texts.some(isValue) && captionCount(row, below) > 0;
}

function twoHeaders(name: string, upper: SampleRow, lower: SampleRow): Error {
  return badLine(
    name,
    upper.line,
    `the column names could be ${describe(upper)} here, or ${describe(lower)} on line ${lower.line}. ` +
      `Set input.headerLine: ${upper.line} or input.headerLine: ${lower.line}.` +
      oneColumnAdvice(upper, lower),
  );
}

function oneColumnAdvice(upper: SampleRow, lower: SampleRow): string {
  const couldBeOne = upper.texts.length === 1 && lower.texts.length > 1;
  return couldBeOne ? ' If the file has one column, set input.delimiter to a character that it lacks.' : '';
}

function filledCount({ texts }: SampleRow): number {
  return texts.filter((text) => text !== '').length;
}

export function describe({ texts }: SampleRow): string {
  return quoted(texts.filter((text) => text !== '').join(', '));
}
