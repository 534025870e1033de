import { InvalidError } from '#platform/errors';
import { fold, listed } from './names';

export interface Column {
  index: number;
  name: string;
}

/**
 * Finds the column that a job means by a name, whether it is to fill a request or a table. `where` is always the
 * job's key that asks. Every method throws InvalidError if several columns fit equally well.
 */
export class Columns {
  readonly all: readonly Column[];
  private readonly byName: ReadonlyMap<string, Column>;

  constructor(names: readonly string[]) {
    this.all = names.map((name, index) => ({ index, name }));
    this.byName = new Map(this.all.map((column) => [column.name, column]));
  }

  named(name: string): Column | undefined {
    return this.byName.get(name);
  }

  /** The column of this name, however it is spelled. */
  find(name: string, where: string): Column | undefined {
    return this.named(name) ?? this.only(name, where, (other) => fold(other) === fold(name));
  }

  /** Like `find`, but `Temp*` also stands for the one column that starts with Temp. */
  match(pattern: string, where: string): Column | undefined {
    const found = this.find(pattern, where);
    if (found || !pattern.endsWith('*')) return found;
    const start = pattern.slice(0, -1);
    return (
      this.only(pattern, where, (name) => name.startsWith(start)) ??
      this.only(pattern, where, (name) => fold(name).startsWith(fold(start)))
    );
  }

  /** The column that a value of `mapping` names, or undefined if it is a template. @throws InvalidError if neither. */
  mapped(source: string, where: string): Column | undefined {
    if (source.includes('{')) return this.named(source);
    const column = this.match(source, where);
    if (column) return column;
    throw new InvalidError(
      `${where}: no column matches "${source}". The columns are: ${this.list}. ` +
        'A value that is the same for every row belongs in parameters.',
    );
  }

  /** Like `find`, for a name that must be a column's. @throws InvalidError */
  get(name: string, where: string): Column {
    const column = this.find(name, where);
    if (!column) throw new InvalidError(`${where}: there is no column "${name}". The columns are: ${this.list}.`);
    return column;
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
