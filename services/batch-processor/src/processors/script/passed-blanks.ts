import type { Routed } from './routing';

/**
 * A script is handed null for a blank, and a null that is sent on would erase a stored value. So a routed null becomes
 * a blank again where it may be one: under a blank column's own name, or under a new name while a blank column is not
 * routed under its own.
 *
 * @param isBlank for each of the input row's columns, whether it was a blank that the script saw as null.
 */
export function restoreBlanks({ keys, cells }: Routed, isBlank: ReadonlyMap<string, boolean>): void {
  const routed = new Set(keys);
  const mayBeRenamed = [...isBlank].some(([column, blank]) => blank && !routed.has(column));
  keys.forEach((key, at) => {
    if (cells[at] === null && (isBlank.get(key) ?? mayBeRenamed)) cells[at] = undefined;
  });
}
