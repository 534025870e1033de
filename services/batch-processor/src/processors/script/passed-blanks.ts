import type { NullSources } from '#contracts/batch_processor';
import type { Cell } from '#rows/cell';
import type { Routed } from './routing';

const WRITTEN_NULL = '\0written null\0';

/** The text that a script routes in place of a null which its source spells out, and which is thus no cell's copy. */
export function writtenNull(place: number): string {
  return `${WRITTEN_NULL}${place}`;
}

export function isWrittenNull(cell: Cell): cell is string {
  return typeof cell === 'string' && cell.startsWith(WRITTEN_NULL);
}

/**
 * A script is handed null for a blank, and a null that is sent on would erase a stored value. So a routed null becomes
 * a blank again if it is computed from one. Where the source does not show what it is computed from, that may be any
 * column which the script reads and does not route under its own name.
 *
 * @param blanks the input row's columns that were blanks, and that the script saw as null.
 */
export function restoreBlanks({ keys, cells }: Routed, blanks: readonly string[], sources?: NullSources): void {
  const mayBeRenamed = blanks.some(
    (column) => !keys.includes(column) && (sources?.read?.names.includes(column) ?? true),
  );
  const isFromBlank = (key: string): boolean =>
    sources && Object.hasOwn(sources.keys, key)
      ? sources.keys[key]!.names.some((column) => blanks.includes(column))
      : mayBeRenamed;
  keys.forEach((key, at) => {
    const cell = cells[at];
    if (isWrittenNull(cell)) cells[at] = isFromBlank(cell) ? undefined : null;
    else if (cell === null && (blanks.includes(key) || isFromBlank(key))) cells[at] = undefined;
  });
}
