import { InvalidError } from '#platform/errors';
import type { Cell } from '#rows/cell';
import { RowError } from '../targets/target';
import { quoted } from '#rows/values/value-error';
import { fold, listed } from '#rows/names';

export interface Column {
  index: number;
  name: string;
}

/** The input's columns, and which of them the job uses. */
export class Columns {
  readonly all: readonly Column[];
  private readonly byName: ReadonlyMap<string, Column>;
  private readonly used = new Set<Column>();

  constructor(
    names: readonly string[],
    private readonly padShortRows: boolean,
  ) {
    this.all = names.map((name, index) => ({ index, name }));
    this.byName = new Map(this.all.map((column) => [column.name, column]));
  }

  named(name: string): Column | undefined {
    return this.byName.get(name);
  }

  /** The column of this name, however it is spelled. `where` is the job key that asks. */
  find(name: string, where: string): Column | undefined {
    return this.named(name) ?? this.only(name, where, (other) => fold(other) === fold(name));
  }

  startingWith(start: string, where: string): Column | undefined {
    return (
      this.only(`${start}*`, where, (name) => name.startsWith(start)) ??
      this.only(`${start}*`, where, (name) => fold(name).startsWith(fold(start)))
    );
  }

  /** Notes that a row must reach this column. */
  use(column: Column): Column {
    this.used.add(column);
    return column;
  }

  isUsed(column: Column): boolean {
    return this.used.has(column);
  }

  /** The row with one cell for each column. @throws RowError if values may have shifted or gone missing. */
  fit(cells: readonly Cell[]): readonly Cell[] {
    if (cells.length === this.all.length) return cells;
    const counts = `The row has ${cells.length} ${cells.length === 1 ? 'value' : 'values'} for ${this.all.length} columns`;
    if (cells.length > this.all.length) {
      const extra = listed(cells.slice(this.all.length).map(quoted));
      const oneColumn = this.all.length === 1 ? ', or set input.delimiter to a character that the file lacks' : '';
      throw new RowError(
        'BAD_ROW',
        `${counts}. Left over: ${extra}. Put quotes around a value that holds the delimiter${oneColumn}.`,
      );
    }
    const missing = this.all.slice(cells.length);
    const needed = this.padShortRows ? undefined : missing.find((column) => this.used.has(column));
    if (needed) {
      const advice = isRemark(cells)
        ? 'If the line is not a row, skip it by setting input.comment to the text that it starts with.'
        : 'Set input.padShortRows to treat missing values as empty.';
      throw new RowError('BAD_ROW', `${counts}, and none for column "${needed.name}". ${advice}`);
    }
    return [...cells, ...missing.map(() => '')];
  }

  /** For messages. */
  get list(): string {
    return listed(this.all.map(({ name }) => name));
  }

  private only(asked: string, where: string, matches: (name: string) => boolean): Column | undefined {
    const found = this.all.filter(({ name }) => matches(name));
    if (found.length > 1) {
      const names = listed(found.map(({ name }) => `"${name}"`));
      throw new InvalidError(`${where}: "${asked}" matches more than one column: ${names}. Name one exactly.`);
    }
    return found[0];
  }
}

/** A lone value that starts with punctuation or has several words, such as `(2 rows affected)` or `End of report`. */
function isRemark([first, ...rest]: readonly Cell[]): boolean {
  return rest.length === 0 && typeof first === 'string' && /^[^\p{L}\p{N}]|\S\s+\S/u.test(first);
}
