import type { DescField, DescMessage, DescMethod } from '@bufbuild/protobuf';
import type { Batching } from '#contracts/job';
import { InvalidError } from '#platform/errors';
import { listed } from '#rows/names';
import { fieldNamed, fieldPaths, fieldsOf, type FieldType, typeOf } from './field-types';

/** A repeated field with one element for each row of a batch. */
export interface BatchList {
  /** Spelled as in the .proto file. */
  path: string[];
  field: DescField;
  element: FieldType;
}

const SEARCH_DEPTH = 3;

/** Finds the lists that `batch` names or implies. Without one, a row is the whole request, or gets the whole reply. */
export function batchLists(
  batch: Batching | undefined,
  { input, output }: DescMethod,
): { items?: BatchList; results?: BatchList } {
  if (!batch) return {};
  const items = findList(input, batch.field, 'batch.field');
  if (batch.results === '' || (batch.results === undefined && output.fields.length === 0)) return { items };
  const wayOut = ' If the reply has no result for each row, set batch.results to "".';
  return { items, results: findList(output, batch.results, 'batch.results', wayOut) };
}

function findList(message: DescMessage, name: string | undefined, where: string, wayOut = ''): BatchList {
  const fields = fieldsOf({ kind: 'message', message });
  const repeated = fields.filter(({ fieldKind }) => fieldKind === 'list');
  const list = listAt(fields, name || (repeated.length === 1 ? repeated[0]!.name : ''));
  if (list) return list;

  const lists = fieldPaths(fields, SEARCH_DEPTH).filter((path) => listAt(fields, path));
  if (lists.length === 0) throw new InvalidError(`${where}: ${message.typeName} has no repeated field.${wayOut}`);
  const problem = name ? `"${name}" is not a repeated field of` : 'it must name a repeated field of';
  throw new InvalidError(`${where}: ${problem} ${message.typeName}. Those are: ${listed(lists)}.${wayOut}`);
}

function listAt(fields: readonly DescField[], dotted: string): BatchList | undefined {
  const [step = '', ...rest] = dotted.split('.');
  const field = fieldNamed(fields, step);
  if (!field) return undefined;
  const type = typeOf(field);
  if (rest.length === 0) return type.kind === 'list' ? { path: [field.name], field, element: type.of } : undefined;
  const inner = listAt(fieldsOf(type), rest.join('.'));
  return inner && { ...inner, path: [field.name, ...inner.path] };
}
