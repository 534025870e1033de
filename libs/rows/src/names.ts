/** A name without its case, spaces, underscores and hyphens, none of which tell two names apart. */
export function fold(name: string): string {
  return name
    .normalize('NFC')
    .toLowerCase()
    .replaceAll(/[\s_-]/g, '');
}

/**
 * Whether one name looks like a slip of the finger for the other. A false alarm blocks a correct job, so the edits
 * that usually make a different word do not count: the first letter (height, weight), a digit (line1, line2) and a
 * changed letter in a short name (state, stage).
 */
export function isNearMiss(first: string, second: string): boolean {
  const [a, b] = [fold(first), fold(second)];
  const [long, short] = a.length >= b.length ? [a, b] : [b, a];
  if (long.length < 4 || a === b || a[0] !== b[0] || a.replaceAll(/\D/g, '') !== b.replaceAll(/\D/g, '')) return false;

  let at = 0;
  while (long[at] === short[at]) at++;
  if (long.length > short.length) return long.slice(at + 1) === short.slice(at);
  const swapped =
    long[at] === short[at + 1] && long[at + 1] === short[at] && long.slice(at + 2) === short.slice(at + 2);
  // A last letter often tells siblings apart, as in offset_x and offset_y.
  const changed = long.length >= 6 && at < long.length - 1 && long.slice(at + 1) === short.slice(at + 1);
  return swapped || changed;
}

const MAX_LISTED = 50;

/** Names for a message, which must stay readable for a file of ten thousand columns. */
export function listed(names: readonly string[]): string {
  if (names.length === 0) return '(none)';
  const more = names.length > MAX_LISTED ? `, and ${names.length - MAX_LISTED} more` : '';
  return names.slice(0, MAX_LISTED).join(', ') + more;
}
