import { PHASES } from './trial';

/** A table of faults, with a row for each value of `by` and a column for each phase. */
export function tally(faults, by) {
  const line = (name, cells) => name.padEnd(30) + cells.map((cell) => String(cell).padStart(12)).join('');
  const counts = (some) => [
    ...PHASES.map((phase) => some.filter((fault) => fault.phase === phase).length),
    some.length,
  ];
  const names = [...new Set(faults.map((fault) => fault[by]))].sort((a, b) => a.localeCompare(b));
  return [
    line(by, [...PHASES, 'all']),
    ...names.map((name) => line(name, counts(faults.filter((fault) => fault[by] === name)))),
    line('all', counts(faults)),
  ].join('\n');
}
