import type { Cell } from '#rows/cell';
import { fold } from '#rows/names';
import { declarationOf, declaredReader } from '#rows/values/declarations';
import { ValueError } from '#rows/values/readers';
import { BadValue } from './bad-value';
import type { Scope } from './scope';

/**
 * Holds the columns that pass into the output to their `input.types`. A value that does not fit is then a bad row
 * before its call, and cannot keep the whole output from being written after the last one.
 */
export function passedColumnsCheck(scope: Scope, outputColumns: number[]): (cells: readonly Cell[]) => void {
  const { columns, input, job } = scope;
  // A table has types of its own, and sets aside the rows that do not fit them.
  const declared = new Map(Object.entries(job.output?.table ? {} : input.types).map(([name, it]) => [fold(name), it]));
  const checks = columns.all.flatMap((column) => {
    const type = outputColumns.includes(column.index) && declared.get(fold(column.name));
    const declaration = type && declarationOf(type, input);
    if (!declaration || !declaration.type) return [];
    const convention = scope.conventionOf(column, declaration.surveyedAs);
    return [{ column, read: declaredReader(declaration, input, convention) }];
  });

  return (cells) => {
    for (const { column, read } of checks) {
      try {
        read(cells[column.index]);
      } catch (error) {
        throw error instanceof ValueError ? new BadValue(`Column "${column.name}": ${error.message}`) : error;
      }
    }
  };
}
