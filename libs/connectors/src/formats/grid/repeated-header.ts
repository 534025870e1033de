import { isDeepStrictEqual } from 'node:util';
import { PlainRow, type Stretch } from './plain-rows';
import type { Entry } from './grid';

/** Tells whether a row is the header again, letter for letter, as where exports have been joined end to end. */
export function repetitionTest({ text, cells }: Entry): (row: Entry) => boolean {
  let searched: { stretch: Stretch; hasHeader: boolean } | undefined;
  return (row) => {
    if (row instanceof PlainRow) {
      const { stretch } = row;
      if (searched?.stretch !== stretch) searched = { stretch, hasHeader: stretch.bytes.includes(text) };
      if (!searched.hasHeader) return false;
    }
    if (row.text === text) return isDeepStrictEqual(row.cells, cells);
    // The later file may have brought its byte order mark along.
    return row.text.startsWith('\uFEFF') && row.text.slice(1) === text;
  };
}
