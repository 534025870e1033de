import {
  createRegistry,
  type DescMessage,
  fromBinary,
  type JsonWriteOptions,
  type Registry,
  toJson,
} from '@bufbuild/protobuf';
import { EmptySchema, hasCustomJsonRepresentation } from '@bufbuild/protobuf/wkt';
import type { ReplySchema } from '../mapping/output';
import type { ReplyPath } from '../mapping/reply-path';
import { placeAt } from './field-types';
import { floatShortener } from './floats';

/** Reads replies into protobuf's JSON mapping, with zero values written out and fields named as in the .proto file. */
export class ReplyDecoder implements ReplySchema {
  readonly fields: readonly string[];
  /** A reply such as a StringValue or a Timestamp is one JSON value, which is offered as the field `value`. */
  private readonly isSingleValue: boolean;
  private readonly options: Partial<JsonWriteOptions>;
  private readonly shortenFloats: (json: unknown) => unknown;

  constructor(
    private readonly reply: DescMessage,
    registry: Registry,
  ) {
    this.isSingleValue = hasCustomJsonRepresentation(reply) && reply.fields.length > 0;
    this.fields = this.isSingleValue ? ['value'] : reply.fields.map(({ name }) => name);
    this.shortenFloats = floatShortener(reply);
    this.options = {
      alwaysEmitImplicit: true,
      useProtoFieldName: true,
      registry: withEveryType(registry),
    };
  }

  resolve(path: ReplyPath): ReplyPath | undefined {
    if (this.isSingleValue) return path[0] === 'value' ? path : undefined;
    return placeAt(this.reply, path)?.path;
  }

  decode(bytes: Uint8Array): Record<string, unknown> {
    const json = this.shortenFloats(toJson(this.reply, fromBinary(this.reply, bytes), this.options));
    return this.isSingleValue ? { value: json } : (json as Record<string, unknown>);
  }
}

/** With this, an Any of a type that the schema lacks keeps only its `@type`, and does not fail a call that succeeded. */
function withEveryType(registry: Registry): Registry {
  const getMessage = (typeName: string) => registry.getMessage(typeName) ?? { ...EmptySchema, typeName };
  return Object.assign(createRegistry(registry), { getMessage });
}
