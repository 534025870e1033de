import type { Input } from '#contracts/job';
import { quoted } from '#rows/values/value-error';
import { badLine } from '../core/bad-input';
import type { Entry, Grid } from './grid';

/** Refuses a `#` line that could just as well be a row of `width` values, such as `#12,Main Street`. */
export function refuseRowLikeComment(name: string, comment: Entry, width: number, beforeRecords: boolean): void {
  const { line, text, cells, unfinished } = comment;
  if (/^#( |$)/.test(text) && (beforeRecords || width === 1)) return;
  const hasTrailingSeparator = cells.length > width && cells.slice(width).every((cell) => cell === '');
  if (cells.length === width || hasTrailingSeparator || (unfinished && cells.length < width)) {
    throw badLine(
      name,
      line,
      `${quoted(text)} starts with # but has as many values as a row. ` +
        'Set input.comment: "#" to skip such lines, or input.comment: "" to read them.',
    );
  }
}

/** Whether a header starts with a comment's marker, and not with a name such as `#id` or `# of parts`. */
export function isCommentedOut({ text }: Entry, { layout }: Grid, { comment }: Input): boolean {
  if (comment !== undefined) return comment !== '' && text.startsWith(comment);
  return layout.format === 'DELIMITED' && /^#+ (?!of )/.test(text);
}

/** The first name in a commented header. The marker has kept any quotes around it from counting. */
export function withoutMarker(text: string, marker = '#'): string {
  while (text.startsWith(marker)) text = text.slice(marker.length);
  return text.trim().replace(/^"(.*)"$/, '$1');
}
