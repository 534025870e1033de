import { type DescMessage, fromBinary, type Registry } from '@bufbuild/protobuf';
import { hasCustomJsonRepresentation } from '@bufbuild/protobuf/wkt';
import { ITEM_VALUE } from '../../calling/judging/item-list';
import { type ReplyPath, valueAt } from '../../targets/reply-path';
import type { Answer, Fields } from '../../targets/answer';
import type { ItemSchema, ReplyColumn, ReplyFormat, ReplySchema, Share } from '../../targets/protocol';
import type { Rejection } from '../../targets/target';
import { AnyTypes, type Peer } from './any-types';
import type { BatchList } from './batch-lists';
import { columnTypeOf, unsetNameOf } from './column-types';
import { type FieldType, holds, isFreeForm, placeAt } from './field-types';
import { isFloat, shortenFloats } from './floats';
import { ReplyFailures } from './reply-failures';
import { ReplyJson } from './reply-json';

/** Reads replies into JSON values, and a batch's reply into its results. */
export class ReplyDecoder implements ReplyFormat {
  readonly fields: ItemSchema['fields'];
  readonly envelope: ReplySchema | undefined;
  /** Of what one row gets. */
  private readonly result: MessageSchema;
  private readonly failures: { ofReply: ReplyFailures; ofResult: ReplyFailures };
  private readonly types: AnyTypes;
  private readonly hasFloats: boolean;

  constructor(
    private readonly reply: DescMessage,
    registry: Registry,
    private readonly results: BatchList | undefined,
  ) {
    const whole = new MessageSchema({ kind: 'message', message: reply });
    this.result = results ? new MessageSchema(results.element, results.field.name) : whole;
    this.fields = this.result.fields;
    this.envelope = results && whole;
    const ofResult = new ReplyFailures(this.result.message);
    this.failures = { ofResult, ofReply: results ? new ReplyFailures(reply, results.path[0]) : ofResult };
    this.hasFloats = holds(whole.type, isFloat);
    this.types = new AnyTypes(registry);
  }

  resolve(path: ReplyPath): ReplyPath | undefined {
    return this.result.resolve(path);
  }

  columnAt(path: ReplyPath): ReplyColumn {
    return this.result.columnAt(path);
  }

  itemsAt(path: ReplyPath): ItemSchema | 'no list' | undefined {
    const type = this.result.message && this.result.typeAt(path);
    if (!type || isFreeForm(type)) return undefined;
    if (type.kind !== 'list') return 'no list';
    return isFreeForm(type.of) ? undefined : new MessageSchema(type.of);
  }

  async decode(bytes: Uint8Array, peer: Peer): Promise<Pick<Answer, 'reply' | 'results'>> {
    const writer = new ReplyJson(this.types.registry);
    const written = writer.of(this.reply, fromBinary(this.reply, bytes));
    const json = this.hasFloats ? shortenFloats(written, { kind: 'message', message: this.reply }) : written;
    // A type that has just been learned may hold an Any of its own.
    if (writer.unknownTypes.length > 0 && (await this.types.learn(writer.unknownTypes, peer)))
      return this.decode(bytes, peer);
    if (!this.results) return { reply: this.result.fieldsOf(json) };
    const results = (valueAt(json, this.results.path) ?? []) as unknown[];
    return { reply: json as Fields, results: results.map(this.result.fieldsOf) };
  }

  statedFailure(_: Answer, share: Share): Rejection | undefined {
    const message = this.failuresOf(share).stated(share.fields);
    return message ? { by: 'service', message } : undefined;
  }

  guessedFailure(share: Share): string | undefined {
    return this.failuresOf(share).guessed(share.fields);
  }

  private failuresOf({ place }: Share): ReplyFailures {
    return place === undefined ? this.failures.ofReply : this.failures.ofResult;
  }
}

/** The fields of a message. A single value, such as a number or a Timestamp, is offered as one field. */
class MessageSchema implements ItemSchema {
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
