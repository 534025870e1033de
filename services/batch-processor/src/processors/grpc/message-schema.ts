import type { DescMessage } from '@bufbuild/protobuf';
import { hasCustomJsonRepresentation } from '@bufbuild/protobuf/wkt';
import { ITEM_VALUE } from '../../calling/judging/item-list';
import type { Fields } from '../../targets/answer';
import type { ItemSchema, ReplyColumn } from '../../targets/protocol';
import type { ReplyPath } from '../../targets/reply-path';
import { columnTypeOf, unsetNameOf } from './column-types';
import { type FieldType, placeAt } from './field-types';

/** The fields of a message. A single value, such as a number or a Timestamp, is offered as one field. */
export class MessageSchema implements ItemSchema {
  /** Undefined for a single value. */
  readonly message: DescMessage | undefined;
  readonly fields: string[];

  constructor(
    readonly type: FieldType,
    private readonly valueName = ITEM_VALUE,
  ) {
    const message = type.kind === 'message' ? type.message : undefined;
    this.message = message?.fields.length && hasCustomJsonRepresentation(message) ? undefined : message;
    this.fields = this.message?.fields.map(({ name }) => name) ?? [valueName];
  }

  readonly fieldsOf = (json: unknown): Fields => (this.message ? (json as Fields) : { [this.valueName]: json });

  resolve(path: ReplyPath): ReplyPath | undefined {
    if (this.message) return placeAt(this.message, path)?.path;
    return path[0] === this.valueName ? path : undefined;
  }

  typeAt(path: ReplyPath): FieldType | undefined {
    if (this.message) return placeAt(this.message, path)?.type;
    return path.length === 1 ? this.type : undefined;
  }

  columnAt(path: ReplyPath): ReplyColumn {
    const type = this.typeAt(path);
    return type ? { type: columnTypeOf(type), unsetName: unsetNameOf(type) } : {};
  }
}
