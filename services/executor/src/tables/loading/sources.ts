import { InvalidError } from '#platform/errors';
import { fold, listed } from '#rows/names';
import { cellText, type Cell } from '#rows/cell';
import { expandTemplate, parseTemplate, variableValue } from '#job/templates/template';
import type { Destination } from './load';

/** Where the values of one table column come from. */
export interface Source {
  /** The table column that it asks for, however that is spelled there. */
  column: string;
  /** The job's key that asks, unless it is a field going by its own name. */
  setting?: string;
  /** Set when it is one field and nothing else, so that its cells keep their types and can be surveyed. */
  field?: { index: number; name: string };
  /** The places of the fields that it reads. */
  uses: number[];
  read: (cells: Cell[]) => Cell;
}

/** What `mapping` gives, then each field that it does not replace, then `parameters`. */
export function sourcesOf(destination: Destination, variables: ReadonlyMap<string, string>): Source[] {
  const { fields, mapping = {}, parameters = {} } = destination;
  const mapped = Object.entries(mapping)
    .filter(([, text]) => text !== '')
    .map(([column, text]) => mappedSource(column, text, fields, variables));
  const isMapped = (name: string): boolean => Object.keys(mapping).some((column) => fold(column) === fold(name));
  const named = fields.map((name, index) => fieldSource(name, index, fields)).filter(({ column }) => !isMapped(column));
  const constant = Object.entries(parameters).map(([column, template]): Source => {
    const setting = `parameters.${column}`;
    const value = expandTemplate(template, variables, setting);
    return { column, setting, uses: [], read: () => value };
  });
  return [...mapped, ...named, ...constant];
}

/** The place of this name, however it is spelled. @throws InvalidError if several fit equally well. */
export function indexOfName(names: string[], name: string, where: string): number | undefined {
  return only(names, name, where, (it) => it === name) ?? only(names, name, where, (it) => fold(it) === fold(name));
}

function fieldSource(column: string, index: number, fields: string[]): Source {
  return { column, field: { index, name: fields[index]! }, uses: [index], read: (cells) => cells[index] ?? null };
}

function mappedSource(column: string, text: string, fields: string[], variables: ReadonlyMap<string, string>): Source {
  const setting = `mapping.${column}`;
  const find = (name: string): number => {
    const index = indexOfName(fields, name, setting) ?? indexOfStart(fields, name, setting);
    if (index !== undefined) return index;
    throw new InvalidError(`${setting}: no column matches "${name}". The columns are: ${listed(fields)}.`);
  };
  const parts = text.includes('{') && !fields.includes(text) ? parseTemplate(text) : undefined;
  const pieces = parts?.map((part) => {
    if ('secret' in part) throw new InvalidError(`${setting} cannot hold a secret, since its value is stored.`);
    return 'text' in part ? part.text : (variableValue(part.name, variables, setting) ?? find(part.name));
  }) ?? [find(text)];

  const [first] = pieces;
  if (pieces.length === 1 && typeof first === 'number') return { ...fieldSource(column, first, fields), setting };
  return {
    column,
    setting,
    uses: pieces.filter((piece) => typeof piece === 'number'),
    read: (cells) => pieces.map((piece) => (typeof piece === 'number' ? cellText(cells[piece]) : piece)).join(''),
  };
}

function indexOfStart(names: string[], pattern: string, where: string): number | undefined {
  if (!pattern.endsWith('*')) return undefined;
  const start = pattern.slice(0, -1);
  return (
    only(names, pattern, where, (name) => name.startsWith(start)) ??
    only(names, pattern, where, (name) => fold(name).startsWith(fold(start)))
  );
}

function only(names: string[], asked: string, where: string, matches: (name: string) => boolean): number | undefined {
  const found = names.filter(matches);
  if (found.length > 1) {
    throw new InvalidError(`${where}: "${asked}" matches more than one column: ${listed(found)}. Name one exactly.`);
  }
  return found[0] === undefined ? undefined : names.indexOf(found[0]);
}
