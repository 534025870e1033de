import type { EncodedRow, Row } from '#rows/block';
import { RowPattern, VERBATIM } from '#rows/row-pattern';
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
  const empties: Value[] = [];
  for (const { column, source, emptyIsNull } of assignments) {
    const spelling = plainSpelling(column.kind, input, conventionOf(source, conventions));
    if (!source.field || !spelling || spellings.has(source.field.index)) return () => undefined;
    const isText = column.kind === 'text';
    spellings.set(source.field.index, isText ? spelling : `${spelling}|`);
    empties.push(isText && !emptyIsNull ? '' : null);
  }
  const pattern = new RowPattern(destination.fields.map((_, index) => spellings.get(index) ?? VERBATIM));
  const places = assignments.map(({ source }) => source.field!.index);

  return (encoded) => {
    const row = pattern.pick(encoded, places);
    return row && { number: row.number, line: row.line, values: row.cells.map((text, i) => text || empties[i]!) };
  };
}
