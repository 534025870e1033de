/** Names an unnamed column `column_3` after its place, and a repeated name `total_2`. Names that are unique stay. */
export function uniqueNames(names: string[]): string[] {
  const original = new Set(names);
  const given = new Set<string>();
  const repeats = new Map<string, number>();
  return names.map((name, i) => {
    const stem = name || `column_${i + 1}`;
    let unique = stem;
    while (given.has(unique) || (unique !== name && original.has(unique))) {
      repeats.set(stem, (repeats.get(stem) ?? 1) + 1);
      unique = `${stem}_${repeats.get(stem)}`;
    }
    given.add(unique);
    return unique;
  });
}
