import { hasNoValue, type Cell } from '#rows/cell';

/** Finds the TypeScript type of each column from its cells, for an input that holds more than text. */
export class CellTypes {
  /** By record type, then by column. */
  private readonly seen: Set<string>[][] = [];

  add(shape: number, cells: readonly Cell[]): void {
    const columns = (this.seen[shape] ??= []);
    cells.forEach((cell, index) => (columns[index] ??= new Set()).add(typeOfCell(cell)));
  }

  typeOf(shape: number, column: number): string {
    const types = [...(this.seen[shape]?.[column] ?? [])].sort();
    // A column with no value says nothing about what the script may expect of it.
    return types.some((type) => type !== 'null') ? types.join(' | ') : 'any';
  }
}

function typeOfCell(cell: Cell): string {
  if (hasNoValue(cell)) return 'null';
  return typeof cell === 'object' ? 'any' : typeof cell;
}
