import { badLine, excerpt } from '../bad-input';
import type { Entry } from './grid';

/** Refuses a `#` line that could just as well be a row of `width` values, such as `#12,Main Street`. */
export function refuseRowLikeComment(name: string, comment: Entry, width: number, beforeRecords: boolean): void {
  const { line, text, cells, unfinished } = comment;
  if (/^#( |$)/.test(text) && (beforeRecords || width === 1)) return;
  const hasTrailingSeparator = cells.length > width && cells.slice(width).every((cell) => cell === '');
  if (cells.length === width || hasTrailingSeparator || (unfinished && cells.length < width)) {
    throw badLine(
      name,
      line,
      `${excerpt(text)} starts with # but has as many values as a row. ` +
        'Set input.comment: "#" to skip such lines, or input.comment: "" to read them.',
    );
  }
}
