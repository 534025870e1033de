import { InvalidError } from '#platform/errors';
import { Columns, type Column } from '#rows/columns';
import { fold } from '#rows/names';
import { cellText, type Cell } from '#rows/cell';
import { expandTemplate, resolveTemplate, storedText } from '#job/templates/template';
import type { Destination } from './load';

/** Where the values of one table column come from. */
export interface Filler {
  /** The table column that it asks for, however that is spelled there. */
  column: string;
  /** The job's key that asks, unless it is a field going by its own name. */
  setting?: string;
  /** Set when it is one field and nothing else, so that its cells keep their types and can be surveyed. */
  field?: Column;
  /** The places of the fields that it reads. */
  uses: number[];
  read: (cells: Cell[]) => Cell;
}

/** What `mapping` gives, then each field that it does not replace, then `parameters`. */
export function fillersOf(destination: Destination, variables: ReadonlyMap<string, string>): Filler[] {
  const { fields, mapping = {}, parameters = {} } = destination;
  const columns = new Columns(fields);
  const mapped = Object.entries(mapping)
    .filter(([, text]) => text !== '')
    .map(([column, text]) => mappedFiller(column, text, columns, variables));
  const isMapped = (name: string): boolean => Object.keys(mapping).some((column) => fold(column) === fold(name));
  const named = columns.all.map((field) => fieldFiller(field.name, field)).filter(({ column }) => !isMapped(column));
  const constant = Object.entries(parameters).map(([column, template]): Filler => {
    const setting = `parameters.${column}`;
    const value = expandTemplate(template, variables, setting);
    return { column, setting, uses: [], read: () => value };
  });
  return [...mapped, ...named, ...constant];
}

function fieldFiller(column: string, field: Column): Filler {
  return { column, field, uses: [field.index], read: (cells) => cells[field.index] };
}

function mappedFiller(column: string, text: string, fields: Columns, variables: ReadonlyMap<string, string>): Filler {
  const setting = `mapping.${column}`;
  const lookUp = (name: string): Column[] => {
    const field = fields.match(name, setting);
    if (field) return [field];
    throw new InvalidError(`${setting}: {${name}} is not a column or a variable. The columns are: ${fields.list}.`);
  };
  const whole = fields.mapped(text, setting);
  const parts = whole ? [whole] : resolveTemplate(text, variables, lookUp, setting);
  const pieces = parts.map((part) => ('index' in part ? part : storedText(part, setting)));
  const used = pieces.filter((piece) => typeof piece !== 'string');
  if (pieces.length === 1 && used[0]) return { ...fieldFiller(column, used[0]), setting };
  return {
    column,
    setting,
    uses: used.map(({ index }) => index),
    read: (cells) => pieces.map((piece) => (typeof piece === 'string' ? piece : cellText(cells[piece.index]))).join(''),
  };
}
