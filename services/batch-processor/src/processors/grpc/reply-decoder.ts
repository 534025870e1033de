import { type DescMessage, fromBinary, type Registry } from '@bufbuild/protobuf';
import { hasCustomJsonRepresentation } from '@bufbuild/protobuf/wkt';
import type { Layout_ColumnType } from '#contracts/dataset';
import { ITEM_VALUE } from '../../calling/judging/item-list';
import { type ReplyPath, valueAt } from '../../targets/reply-path';
import type { Answer, Fields } from '../../targets/answer';
import type { ItemSchema, ReplyFormat, ReplySchema, Share } from '../../targets/protocol';
import type { Rejection } from '../../targets/target';
import { AnyTypes, type Peer } from './any-types';
import type { BatchList } from './batch-lists';
import { columnTypeOf, unsetNameOf } from './column-types';
import { type FieldType, isFreeForm, placeAt } from './field-types';
import { floatShortener } from './floats';
import { ReplyFailures } from './reply-failures';
import { ReplyJson } from './reply-json';

/** Reads replies into JSON values, and a batch's reply into its results. */
export class ReplyDecoder implements ReplyFormat {
  readonly fields: readonly string[];
  readonly envelope: ReplySchema | undefined;
  /** What one row gets. Undefined for a single value, such as a number or a Timestamp, which is offered as one field. */
  private readonly result: DescMessage | undefined;
  private readonly failures: { ofReply: ReplyFailures; ofResult: ReplyFailures };
  private readonly types: AnyTypes;
  private readonly shortenFloats: (json: unknown) => unknown;

  constructor(
    private readonly reply: DescMessage,
    registry: Registry,
    private readonly results: BatchList | undefined,
  ) {
    this.result = messageWithFields(results?.element ?? { kind: 'message', message: reply });
    this.fields = this.result?.fields.map(({ name }) => name) ?? [results?.field.name ?? 'value'];
    this.envelope = results && {
      fields: reply.fields.map(({ name }) => name),
      resolve: (path) => placeAt(reply, path)?.path,
    };
    const ofResult = new ReplyFailures(this.result);
    this.failures = { ofResult, ofReply: results ? new ReplyFailures(reply, results.path[0]) : ofResult };
    this.shortenFloats = floatShortener(reply);
    this.types = new AnyTypes(registry);
  }

  resolve(path: ReplyPath): ReplyPath | undefined {
    if (this.result) return placeAt(this.result, path)?.path;
    return path[0] === this.fields[0] ? path : undefined;
  }

  typeAt(path: ReplyPath): Layout_ColumnType | undefined {
    const type = this.fieldAt(path);
    return type && columnTypeOf(type);
  }

  unsetNameAt(path: ReplyPath): string | undefined {
    return unsetNameOf(this.fieldAt(path));
  }

  itemsAt(path: ReplyPath): ItemSchema | 'no list' | undefined {
    const type = this.result && placeAt(this.result, path)?.type;
    if (!type || isFreeForm(type)) return undefined;
    if (type.kind !== 'list') return 'no list';
    if (isFreeForm(type.of)) return undefined;
    const item = messageWithFields(type.of);
    const fieldAt = (inner: ReplyPath): FieldType | undefined =>
      item ? placeAt(item, inner)?.type : inner.length === 1 ? type.of : undefined;
    return {
      fields: item?.fields.map(({ name }) => name) ?? [ITEM_VALUE],
      resolve: (inner) => (item ? placeAt(item, inner)?.path : inner[0] === ITEM_VALUE ? inner : undefined),
      typeAt(inner) {
        const found = fieldAt(inner);
        return found && columnTypeOf(found);
      },
      unsetNameAt: (inner) => unsetNameOf(fieldAt(inner)),
      fieldsOf: (json) => (item ? (json as Fields) : { [ITEM_VALUE]: json }),
    };
  }

  async decode(bytes: Uint8Array, peer: Peer): Promise<Pick<Answer, 'reply' | 'results'>> {
    const writer = new ReplyJson(this.types.registry);
    const json = this.shortenFloats(writer.of(this.reply, fromBinary(this.reply, bytes)));
    // A type that has just been learned may hold an Any of its own.
    if (writer.unknownTypes.length > 0 && (await this.types.learn(writer.unknownTypes, peer)))
      return this.decode(bytes, peer);
    if (!this.results) return { reply: this.fieldsOf(json) };
    const results = (valueAt(json, this.results.path) ?? []) as unknown[];
    return { reply: json as Fields, results: results.map((result) => this.fieldsOf(result)) };
  }

  statedFailure(_: Answer, share: Share): Rejection | undefined {
    const message = this.failuresOf(share).stated(share.fields);
    return message ? { by: 'service', message } : undefined;
  }

  guessedFailure(share: Share): string | undefined {
    return this.failuresOf(share).guessed(share.fields);
  }

  private fieldAt(path: ReplyPath): FieldType | undefined {
    if (this.result) return placeAt(this.result, path)?.type;
    return path.length === 1 ? (this.results?.element ?? { kind: 'message', message: this.reply }) : undefined;
  }

  private failuresOf({ place }: Share): ReplyFailures {
    return place === undefined ? this.failures.ofReply : this.failures.ofResult;
  }

  private fieldsOf(json: unknown): Fields {
    return this.result ? (json as Fields) : { [this.fields[0]!]: json };
  }
}

function messageWithFields(type: FieldType): DescMessage | undefined {
  if (type.kind !== 'message') return undefined;
  return hasCustomJsonRepresentation(type.message) && type.message.fields.length > 0 ? undefined : type.message;
}
