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
import { type ReplyPath, valueAt } from '../mapping/reply-path';
import type { Fields } from '../targets/protocol';
import type { BatchList } from './batch-lists';
import { type FieldType, placeAt } from './field-types';
import { floatShortener } from './floats';

/** Reads replies into protobuf's JSON mapping, with zero values written out and fields named as in the .proto file. */
export class ReplyDecoder implements ReplySchema {
  readonly fields: readonly string[];
  /** What one row gets. Undefined for a single value, such as a number or a Timestamp, which is offered as one field. */
  private readonly result: DescMessage | undefined;
  private readonly options: Partial<JsonWriteOptions>;
  private readonly shortenFloats: (json: unknown) => unknown;

  constructor(
    private readonly reply: DescMessage,
    registry: Registry,
    private readonly results: BatchList | undefined,
  ) {
    this.result = messageWithFields(results?.element ?? { kind: 'message', message: reply });
    this.fields = this.result?.fields.map(({ name }) => name) ?? [results?.field.name ?? 'value'];
    this.shortenFloats = floatShortener(reply);
    this.options = {
      alwaysEmitImplicit: true,
      useProtoFieldName: true,
      registry: withEveryType(registry),
    };
  }

  resolve(path: ReplyPath): ReplyPath | undefined {
    if (this.result) return placeAt(this.result, path)?.path;
    return path[0] === this.fields[0] ? path : undefined;
  }

  decode(bytes: Uint8Array): Fields | Fields[] {
    const json = this.shortenFloats(toJson(this.reply, fromBinary(this.reply, bytes), this.options));
    if (!this.results) return this.fieldsOf(json);
    const results = (valueAt(json, this.results.path) ?? []) as unknown[];
    return results.map((result) => this.fieldsOf(result));
  }

  private fieldsOf(json: unknown): Fields {
    return this.result ? (json as Fields) : { [this.fields[0]!]: json };
  }
}

function messageWithFields(type: FieldType): DescMessage | undefined {
  if (type.kind !== 'message') return undefined;
  return hasCustomJsonRepresentation(type.message) && type.message.fields.length > 0 ? undefined : type.message;
}

/** With this, an Any of a type that the schema lacks keeps only its `@type`, and does not fail a call that succeeded. */
function withEveryType(registry: Registry): Registry {
  const getMessage = (typeName: string) => registry.getMessage(typeName) ?? { ...EmptySchema, typeName };
  return Object.assign(createRegistry(registry), { getMessage });
}
