import type { Input } from '#contracts/job';
import { cellText, type Cell } from '#rows/cell';
import { PlainRow } from './plain-rows';
import { paddablePages } from '../core/limits';
import type { InputRecord, InputTable } from '../core/table';
import { Skipped, type SkippedPart } from '../core/skipped';
import { refuseRowLikeComment } from './comments';
import { frameOf, type Frame } from './frame';
import type { Entry, Grid } from './grid';
import { isValue } from './likeness';
import { repetitionTest } from './repeated-header';
import { commonest, sampleOf, type SampleRow } from './sample';
import { refuseTotals } from './totals';

/** Finds the table from the grid's first rows, then streams it from the top. */
export async function readGrid(grid: Grid, settings: Input): Promise<InputTable> {
  const sample = await sampleOf(grid, settings);
  // A header that starts with # explains whatever else is odd about the rows below it, so it is raised first.
  const lastComment = sample.comments.at(-1);
  if (settings.comment === undefined && lastComment) {
    const width = commonest(sample.rows.map(({ texts }) => texts.length));
    refuseRowLikeComment(grid.name, lastComment, width, true);
  }
  const frame = frameOf(grid, sample, settings);
  const { fields, headerLine } = frame;
  const body = sample.rows.filter(({ line }) => line >= frame.dataLine);
  const skipped = new Skipped();
  skipped.add('column', frame.emptyColumns);
  return {
    fields,
    records: recordsOf(grid, frame, body, settings, skipped),
    layout: () => ({ ...grid.layout, hasHeader: headerLine > 0, headerLine, skipped: skipped.inWords() }),
  };
}

async function* recordsOf(
  grid: Grid,
  frame: Frame,
  sample: SampleRow[],
  settings: Input,
  skipped: Skipped,
): AsyncIterable<InputRecord[]> {
  const width = frame.fields.length;
  const guessing = settings.comment === undefined;
  const fit = grid.layout.format === 'XLSX' ? padded : withoutTrailingSeparators;
  const recordOf = (row: Entry): InputRecord =>
    row instanceof PlainRow && row.width === width ? row : { line: row.line, cells: fit(row.cells, frame) };
  // In a single column of words, its name can be one of them.
  const headerStandsOut =
    width > 1 || sample.every(({ texts: [text = ''] }) => isValue(text) || text === frame.fields[0]);
  let repeatsHeader: ((row: Entry) => boolean) | undefined;
  let count = 0;
  let last: Entry | undefined;

  for await (const entries of grid.entries()) {
    const rows: Entry[] = [];
    for (const entry of entries) {
      if (entry.line === frame.headerLine) repeatsHeader = repetitionTest(entry);
      else if (entry.kind !== 'row' || entry.line < frame.dataLine) skipped.add(partOf(entry, frame));
      else if (headerStandsOut && repeatsHeader?.(entry)) skipped.add('header');
      else rows.push(entry);
      if (guessing && entry.kind === 'comment' && entry.line >= settings.dataLine) {
        const beforeRecords = frame.headerLine ? entry.line < frame.headerLine : count + rows.length === 0;
        refuseRowLikeComment(grid.name, entry, width, beforeRecords);
      }
    }
    count += rows.length;
    last = rows.at(-1) ?? last;
    for (const page of paddablePages(rows, width)) yield page.map(recordOf);
  }
  if (guessing && last)
    refuseTotals(
      grid.name,
      last,
      sample.filter(({ line }) => line < last.line),
    );
}

function partOf({ kind, line }: Entry, { headerLine }: Frame): SkippedPart {
  if (kind !== 'row') return kind;
  if (headerLine === 0) return 'beforeData';
  return line < headerLine ? 'title' : 'units';
}

function withoutTrailingSeparators(cells: Cell[], { fields, spareCells }: Frame): Cell[] {
  if (cells.length <= fields.length) return cells;
  const extra = cells.slice(fields.length);
  const trailing = extra.length <= spareCells && extra.every((cell) => cellText(cell).trim() === '');
  return trailing ? cells.slice(0, fields.length) : cells;
}

/** A worksheet does not store empty cells, so none of its rows is short. A value in the margin is an extra one. */
function padded(cells: Cell[], { fields, margin }: Frame): Cell[] {
  const outside = [...cells.slice(0, margin), ...cells.slice(margin + fields.length)];
  return [...fields.map((_, i) => cells[margin + i] ?? undefined), ...outside.filter((cell) => cellText(cell) !== '')];
}
