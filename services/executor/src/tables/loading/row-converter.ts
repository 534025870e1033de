import type { Convention } from '#contracts/batch_processor';
import { InvalidError } from '#platform/errors';
import type { Cell } from '#rows/cell';
import { inputForConstant } from '#rows/values/readers';
import { ValueError } from '#rows/values/value-error';
import type { Value } from '#connectors/databases/driver/tables';
import { converterFor, elementsConverter } from './converters';
import type { Conventions, Load } from './load';
import type { Placement } from './placement';
import { updateReader } from './update-values';
import type { Filler } from './fillers';

/**
 * Turns a row's cells into a value for each assigned column. The result throws ValueError, naming the column.
 * @throws InvalidError if a value that is the same for every row does not fit its column.
 */
export function rowConverter(
  { source: { input } }: Load,
  placement: Placement,
  conventions: Conventions,
): (cells: Cell[]) => Value[] {
  const columns = placement.assignments.map(({ column, source, emptyIsNull, update }) => {
    const { uses, read } = source;
    const settings = uses.length === 0 ? inputForConstant(input, read([]) as string) : input;
    const convention = conventionOf(source, conventions);
    const convert = column.elementKind
      ? elementsConverter(column.kind, column.elementKind, input)
      : converterFor(column.kind, settings, convention);
    try {
      if (uses.length === 0) convert(read([]));
    } catch (error) {
      throw error instanceof ValueError ? new InvalidError(`${source.setting}: ${error.message}.`) : error;
    }
    return {
      name: column.name,
      read,
      convert,
      emptyIsNull,
      forUpdate: update && updateReader(update, column.kind, convert),
    };
  });
  return (cells) => {
    const values: Value[] = [];
    try {
      for (const { read, convert, emptyIsNull, forUpdate } of columns) {
        const cell = read(cells);
        values.push(forUpdate ? forUpdate(cell, cells) : emptyIsNull && cell === '' ? null : convert(cell));
      }
      return values;
    } catch (error) {
      throw error instanceof ValueError
        ? new ValueError(`Column "${columns[values.length]!.name}": ${error.message}`)
        : error;
    }
  };
}

export function conventionOf({ field }: Filler, conventions: Conventions): Convention | undefined {
  return field && Object.hasOwn(conventions, field.name) ? conventions[field.name] : undefined;
}

/** Undefined if the conversion throws ValueError. */
export function unlessUnfit<T>(convert: () => T): T | undefined {
  try {
    return convert();
  } catch (error) {
    if (error instanceof ValueError) return undefined;
    throw error;
  }
}
