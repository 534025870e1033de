import type { DescField, DescMessage } from '@bufbuild/protobuf';
import type { BatchList } from './batch-lists';
import { fieldNamed, type Place, placeNamed, takesKeys } from './field-types';

/** What one row fills: a whole request, or one item of a batch. */
export interface RowForm {
  /** For messages. */
  name: string;
  fields: readonly DescField[];
  /** The place that a dotted name means. */
  find(name: string): Place | undefined;
}

export function messageForm(message: DescMessage): RowForm {
  return { name: message.typeName, fields: message.fields, find: (name) => placeNamed(message, name) };
}

/** The message that each item is. Undefined where an item is a single value, such as a number or a Timestamp. */
export function itemMessage({ element }: BatchList): DescMessage | undefined {
  return element.kind === 'message' && takesKeys(element.message) ? element.message : undefined;
}

/** A field of an item may be named with its list in front. An item that is a single value goes by the list's name. */
export function itemForm(items: BatchList): RowForm {
  const { field, element, path } = items;
  const dotted = path.join('.');
  const message = itemMessage(items);
  if (!message) {
    const place = { path: [field.name], field: field.name, type: element };
    const find = (name: string) => (name === dotted || fieldNamed([field], name) ? place : undefined);
    return { name: field.parent.typeName, fields: [field], find };
  }
  const form = messageForm(message);
  return { ...form, find: (name) => form.find(name.startsWith(`${dotted}.`) ? name.slice(dotted.length + 1) : name) };
}
