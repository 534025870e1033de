import type { Clues } from '#rows/values/clues';
import { Reader } from '#rows/values/precedents';
import { Survey, type TypedColumn } from '#rows/values/survey';
import type { ColumnKind } from '#connectors/databases/driver/tables';
import type { Conventions, Destination, Load } from './load';
import type { Placement } from './placement';

const SURVEYED_AS: Partial<Record<ColumnKind, TypedColumn['kind']>> = {
  integer: 'integer',
  real: 'real',
  decimal: 'real',
  date: 'date',
  timestamp: 'date',
  instant: 'instant',
};

/** Decides how the fields that fill typed columns are spelled. @throws InvalidError if one stays ambiguous. */
export async function surveyValues(
  load: Load,
  { assignments, destination }: Placement,
  clues: Clues = [],
): Promise<Conventions> {
  const { input, layout, name } = load.source;
  const typed = assignments.flatMap(({ column, source: { field } }) => {
    const kind = SURVEYED_AS[column.kind];
    return field && kind ? [{ ...field, kind }] : [];
  });
  const survey = new Survey(typed, input, readerOf(load, destination).view(layout), name);
  const { fields, rows } = destination;
  if (rows && !survey.addClues(clues)) {
    for await (const page of rows()) survey.addEncoded(page, fields.length);
  }
  return survey.decide();
}

export function readerOf({ source }: Load, { where }: Destination): Reader {
  return new Reader(source.job, where);
}
