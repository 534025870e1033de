import { cellText, type Cell } from '../cell';

const LONGEST_QUOTE = 60;

/** A cell cannot be read as the type it must have. The message starts with the value; the caller adds the column. */
export class ValueError extends Error {}

/** A cell as a message shows it: on one line, and cut short, since a cell may hold megabytes. */
export function quoted(cell: Cell): string {
  const text = cellText(cell);
  return JSON.stringify(text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text);
}
