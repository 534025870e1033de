import type { Input } from '#contracts/job';
import { cellText } from '#rows/cell';
import { isCommentedOut, withoutMarker } from './comments';
import type { Entry, Grid } from './grid';

/** A file's shape is decided from this many rows, or from fewer if they are longer than `SAMPLE_LENGTH` together. */
export const SAMPLE_ROWS = 200;
export const SAMPLE_LENGTH = 1024 * 1024;
const SAMPLE_COMMENTS = 10;

export interface SampleRow {
  line: number;
  /** Trimmed. */
  texts: string[];
  /** Whether a blank line comes before it. */
  afterGap: boolean;
}

export interface Sample {
  rows: SampleRow[];
  /** The comments nearest above the first row, one of which might be a header. */
  comments: Entry[];
}

/** The first line that the settings say to parse, or 0 if they do not say. */
export function firstLineOf({ headerLine, dataLine, fields }: Input): number {
  return headerLine || (fields.length > 0 ? dataLine : 0);
}

export async function sampleOf(grid: Grid, settings: Input): Promise<Sample> {
  const sample: Sample = { rows: [], comments: [] };
  const from = firstLineOf(settings);
  let length = 0;
  let afterGap = false;
  for await (const entries of grid.entries()) {
    for (const entry of entries) {
      if (entry.line < from) continue;
      if (entry.kind === 'blank') afterGap = true;
      if (entry.kind === 'comment' && sample.rows.length === 0) {
        sample.comments = [...sample.comments, entry].slice(-SAMPLE_COMMENTS);
      }
      if (entry.kind !== 'row') continue;

      const texts = textsOf(entry);
      if (entry.line === settings.headerLine && isCommentedOut(entry, grid, settings)) {
        texts[0] = withoutMarker(texts[0]!, settings.comment) || texts[0]!;
      }
      sample.rows.push({ line: entry.line, texts, afterGap });
      afterGap = false;
      length += texts.reduce((sum, text) => sum + text.length + 1, 0);
      if (sample.rows.length === SAMPLE_ROWS || length > SAMPLE_LENGTH) return sample;
    }
  }
  return sample;
}

export function textsOf({ cells }: Entry): string[] {
  return cells.map((cell) => cellText(cell).trim());
}

/** How many cells there are up to the last one with a value. */
export function extentOf({ texts }: SampleRow): number {
  return texts.findLastIndex((text) => text !== '') + 1;
}

/** The most frequent number, the earliest among equals, or 0 if there is none. */
export function commonest(numbers: number[]): number {
  const counts = new Map<number, number>();
  for (const number of numbers) counts.set(number, (counts.get(number) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1])[0]?.[0] ?? 0;
}
