import type { Cell } from '#rows/cell';
import { RowError } from '../targets/target';
import { quoted } from '#rows/values/value-error';
import { Columns, type Column } from '#rows/columns';
import { listed } from '#rows/names';

/** The input's columns, and which of them the job uses. */
export class InputColumns extends Columns {
  private readonly used = new Set<Column>();

  constructor(
    names: readonly string[],
    private readonly padShortRows: boolean,
  ) {
    super(names);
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
}

/** A lone value that starts with punctuation or has several words, such as `(2 rows affected)` or `End of report`. */
function isRemark([first, ...rest]: readonly Cell[]): boolean {
  return rest.length === 0 && typeof first === 'string' && /^[^\p{L}\p{N}]|\S\s+\S/u.test(first);
}
