import type { Routed } from './routing';

/**
 * A script is handed null for a blank, and a null that is sent on would erase a stored value. So a routed null becomes
 * a blank again where it may be one: under a blank column's own name, under a name that copies that column, or under a
 * name of unknown source while a blank column is not routed under its own.
 *
 * @param isBlank for each of the input row's columns, whether it was a blank that the script saw as null.
 * @param sources see `Binding.key_sources`.
 */
export function restoreBlanks(
  { keys, cells }: Routed,
  isBlank: ReadonlyMap<string, boolean>,
  sources: ReadonlyMap<string, string>,
): void {
  const routed = new Set(keys);
  const mayBeRenamed = [...isBlank].some(([column, blank]) => blank && !routed.has(column));
  keys.forEach((key, at) => {
    const source = isBlank.has(key) ? key : sources.get(key);
    if (cells[at] !== null || source === '') return;
    if (source === undefined ? mayBeRenamed : isBlank.get(source)) cells[at] = undefined;
  });
}
