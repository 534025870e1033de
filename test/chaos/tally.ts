/** A table of faults, with a row for each value of one of their fields and a column for each value of another. */
export function tally(faults, down, across) {
  const valuesOf = (field) => [...new Set(faults.map((fault) => fault[field]))].sort((a, b) => a.localeCompare(b));
  const having = (some, field, value) => some.filter((fault) => value === 'all' || fault[field] === value);
  const columns = [...valuesOf(across), 'all'];
  const line = (name, cells) =>
    name.padEnd(18) + cells.map((cell, at) => String(cell).padStart(Math.max(columns[at].length, 4) + 2)).join('');
  const counts = (some) => columns.map((column) => having(some, across, column).length);
  const rows = [...valuesOf(down), 'all'].map((row) => line(row, counts(having(faults, down, row))));
  return [line(down, columns), ...rows].join('\n');
}
