import { type DescMessage, fromBinary, type Registry } from '@bufbuild/protobuf';
import { type ReplyPath, valueAt } from '../../targets/reply-path';
import type { Answer, Fields } from '../../targets/answer';
import type { ItemSchema, ReplyFormat, ReplySchema, Share } from '../../targets/protocol';
import type { Rejection } from '../../targets/target';
import { AnyTypes, type Peer } from './any-types';
import type { BatchList } from './batch-lists';
import { type FieldType, holds, isFreeForm } from './field-types';
import { isFloat, shortenFloats } from './floats';
import { MessageSchema } from './message-schema';
import { ReplyFailures } from './reply-failures';
import { ReplyJson } from './reply-json';

/** Reads replies into JSON values, and a batch's reply into its results. Its schema is that of what one row gets. */
export class ReplyDecoder extends MessageSchema implements ReplyFormat {
  readonly envelope: ReplySchema | undefined;
  private readonly whole: FieldType;
  private readonly failures: { ofReply: ReplyFailures; ofResult: ReplyFailures };
  private readonly types: AnyTypes;
  private readonly hasFloats: boolean;

  constructor(
    private readonly reply: DescMessage,
    registry: Registry,
    private readonly results: BatchList | undefined,
  ) {
    super(results?.element ?? { kind: 'message', message: reply }, results?.field.name);
    this.whole = { kind: 'message', message: reply };
    this.envelope = results && new MessageSchema(this.whole);
    const ofResult = new ReplyFailures(this.message);
    this.failures = { ofResult, ofReply: results ? new ReplyFailures(reply, results.path[0]) : ofResult };
    this.hasFloats = holds(this.whole, isFloat);
    this.types = new AnyTypes(registry);
  }

  itemsAt(path: ReplyPath): ItemSchema | 'no list' | undefined {
    const type = this.message && this.typeAt(path);
    if (!type || isFreeForm(type)) return undefined;
    if (type.kind !== 'list') return 'no list';
    return isFreeForm(type.of) ? undefined : new MessageSchema(type.of);
  }

  async decode(bytes: Uint8Array, peer: Peer): Promise<Pick<Answer, 'reply' | 'results'>> {
    const writer = new ReplyJson(this.types.registry);
    const written = writer.of(this.reply, fromBinary(this.reply, bytes));
    const json = this.hasFloats ? shortenFloats(written, this.whole) : written;
    // A type that has just been learned may hold an Any of its own.
    if (writer.unknownTypes.length > 0 && (await this.types.learn(writer.unknownTypes, peer)))
      return this.decode(bytes, peer);
    if (!this.results) return { reply: this.fieldsOf(json) };
    const results = (valueAt(json, this.results.path) ?? []) as unknown[];
    return { reply: json as Fields, results: results.map(this.fieldsOf) };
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
