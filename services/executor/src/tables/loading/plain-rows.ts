import type { EncodedRow, Row } from '#rows/block';
import { rowPattern, VERBATIM } from '#rows/row-pattern';
import type { Value } from '#connectors/databases/driver/tables';
import { plainSpelling } from './converters';
import type { Conventions, Load } from './load';
import type { Placement } from './placement';
import { conventionOf } from './row-converter';

type ConvertedRow = Pick<Row, 'number' | 'line'> & { values: Value[] };

/** Undefined for a row that has to be decoded and converted. */
export type PlainRowReader = (row: EncodedRow) => ConvertedRow | undefined;

/** A short cut past `decodeRow` and `rowConverter`, for the rows whose cells are already spelled as their values. */
export function plainRowReader(
  { source: { input } }: Load,
  { assignments, destination }: Placement,
  conventions: Conventions,
): PlainRowReader {
  const spellings = new Map<number, string>();
  const columns: { capture: number; empty: Value }[] = [];
  for (const { column, source, emptyIsNull } of assignments) {
    const spelling = plainSpelling(column.kind, input, conventionOf(source, conventions));
    if (!source.field || !spelling || spellings.has(source.field.index)) return () => undefined;
    const isText = column.kind === 'text';
    spellings.set(source.field.index, isText ? spelling : `${spelling}|`);
    columns.push({ capture: 3 + source.field.index, empty: isText && !emptyIsNull ? '' : null });
  }
  const pattern = rowPattern(destination.fields.map((_, index) => spellings.get(index) ?? VERBATIM));

  return (row) => {
    const match = pattern.exec(row);
    if (!match) return undefined;
    const values: Value[] = [];
    for (const { capture, empty } of columns) values.push(match[capture] || empty);
    return { number: Number(match[1]), line: Number(match[2]), values };
  };
}
