import { isDeepStrictEqual } from 'node:util';
import type { Entry } from './grid';

/** Whether a row is the header again, letter for letter, as where exports have been joined end to end. */
export function repeatsHeader({ text, cells }: Entry, header: Entry): boolean {
  if (text === header.text) return isDeepStrictEqual(cells, header.cells);
  // The later file may have brought its byte order mark along.
  return text.startsWith('\uFEFF') && text.slice(1) === header.text;
}
