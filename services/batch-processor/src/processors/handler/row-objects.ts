import { MASK, namesCredential } from '#job/jobs/credentials';
import { type Cell, objectJson } from '#rows/cell';
import { readersFor, ValueError } from '#rows/values/readers';
import { BadValue } from '../../mapping/bad-value';
import { isBlank, SURVEYED_AS } from '../../mapping/json-types';
import type { Scope } from '../../mapping/scope';
import { scriptValue } from '../script/record-types';

/** Makes the objects that a handler is handed, with the values that a script would get. */
export class RowObjects {
  private readonly names: string[];
  private readonly readers: ((cell: Cell) => unknown)[];

  constructor(scope: Scope) {
    const { columns, input } = scope;
    const types = new Map(
      Object.entries(input.types).map(([name, type]) => [scope.columns.get(name, 'input.types'), type]),
    );
    const plain = readersFor(input);
    this.names = columns.all.map(({ name }) => name);
    this.readers = columns.all.map((column) => {
      const type = types.get(column) ?? 'UNSPECIFIED';
      if (type === 'UNSPECIFIED') return (cell) => scriptValue(cell, type, plain);
      const readers = scope.readers(scope.column(column), SURVEYED_AS[type]);
      return (cell) => (type !== 'STRING' && isBlank(cell) ? null : scriptValue(cell, type, readers));
    });
  }

  /** A cell that the row lacks is left out. @throws RowError */
  of(cells: readonly Cell[]): object {
    const row: Record<string, unknown> = {};
    for (let at = 0; at < this.names.length; at++) {
      if (cells[at] === undefined) continue;
      const [name, value] = [this.names[at]!, this.read(cells[at], at)];
      if (name === '__proto__') Object.defineProperty(row, name, { value, enumerable: true, writable: true });
      else row[name] = value;
    }
    return row;
  }

  /** For a sample. */
  shown(cells: readonly Cell[]): string {
    const masked = this.names.map((name, at) => (namesCredential(name) ? MASK : cells[at]));
    return objectJson(this.names, masked);
  }

  private read(cell: Cell, at: number): unknown {
    try {
      return this.readers[at]!(cell);
    } catch (error) {
      throw error instanceof ValueError ? new BadValue(`Column "${this.names[at]}": ${error.message}`) : error;
    }
  }
}
