import { InvalidError } from '#platform/errors';
import { exactJson, isJsonObject } from '#rows/exact-json';
import { listed } from '#rows/names';
import type { ResultNote } from '#rows/result';
import type { Answer, Fields } from '../../targets/answer';
import type { ItemSchema, ReplyFormat } from '../../targets/protocol';
import type { ReplyPath } from '../../targets/reply-path';
import type { Rejection } from '../../targets/target';
import { prefixedReplyField, type ReplyField } from './reply-field';

/** The field that holds an item which is not an object. */
export const ITEM_VALUE = 'value';
/** The field in which a reply that is itself a list is found. */
const WHOLE_LIST = 'body';
const SEARCH_DEPTH = 4;

/** For items that no schema describes. */
const ANY_ITEMS: ItemSchema = {
  fields: undefined,
  resolve: (path) => (typeof path[0] === 'number' ? [ITEM_VALUE, ...path] : path),
  fieldsOf: (item) => (isJsonObject(item) ? item : { [ITEM_VALUE]: item }),
};

/** The list that `reply.each` names, each of whose items becomes an output row. */
export class ItemList {
  readonly schema: ItemSchema;
  /** Empty where the list is inside a text, as with `json(content).items`. */
  readonly path: ReplyPath;
  private readonly field: ReplyField;
  private readonly isVouchedFor: boolean;

  /** @throws InvalidError if no reply can have a list there. */
  constructor(
    private readonly name: string,
    format: ReplyFormat,
  ) {
    const field = prefixedReplyField(name === '.' ? WHOLE_LIST : name, format);
    const items = field?.path && format.itemsAt?.(field.path);
    if (!field || items === 'no list') {
      throw new InvalidError(
        `reply.each: "${name}" is not a list in the reply. Its fields are: ${listed(format.fields ?? [])}.`,
      );
    }
    this.field = field;
    this.path = field.path ?? [];
    this.schema = items ?? ANY_ITEMS;
    this.isVouchedFor = items !== undefined;
  }

  /** Many services leave an empty list out, so a reply that lacks it has no items. @throws NotJson */
  itemsIn(reply: Fields | undefined, answer: Answer): Fields[] | Rejection {
    const isOther = this.name === '.' && reply && Object.keys(reply).some((key) => key !== WHOLE_LIST);
    const list = (isOther ? reply : this.field.read(reply, answer)) ?? [];
    if (Array.isArray(list)) return list.map(this.schema.fieldsOf);
    return {
      by: 'service',
      message: `reply.each: "${this.name}" is not a list, but ${exactJson(list)}`,
      mayHaveTakenEffect: true,
    };
  }

  /** Whether it is missing or null. Never true where a schema says that replies have the list. */
  isUnsetIn(answer: Answer): boolean {
    return !this.isVouchedFor && (this.field.read(answer.reply, answer) ?? null) === null;
  }

  /** For a reply with no items: why, unless its list is empty. A run in which no reply has the list must fail. */
  noteOn(reply: Fields | undefined, answer: Answer): ResultNote | undefined {
    if (!reply) return { accepted: true };
    if (this.isVouchedFor || this.field.read(reply, answer) !== undefined) return undefined;
    return { otherLists: Array.isArray(reply[WHOLE_LIST]) ? ['.'] : listsIn(reply, SEARCH_DEPTH).slice(0, 5) };
  }
}

function listsIn(object: Fields, depth: number): string[] {
  return Object.entries(object).flatMap(([key, value]) => {
    if (Array.isArray(value)) return key;
    return isJsonObject(value) && depth > 1 ? listsIn(value, depth - 1).map((path) => `${key}.${path}`) : [];
  });
}
