import {
  type DescField,
  type DescMessage,
  fromBinary,
  type JsonObject,
  type JsonValue,
  type Message,
  type Registry,
  toJson,
} from '@bufbuild/protobuf';
import { isReflectList, isReflectMap, isReflectMessage, reflect } from '@bufbuild/protobuf/reflect';
import {
  type Any,
  FeatureSet_FieldPresence,
  type FieldMask,
  hasCustomJsonRepresentation,
} from '@bufbuild/protobuf/wkt';

/**
 * Writes a reply in protobuf's JSON mapping, with zero values written out and fields named as in the .proto file. That
 * mapping refuses some messages that servers do send, and a call that was served must not fail for it. So only the
 * part that it refuses is written by hand, as plainly as can be.
 */
export class ReplyJson {
  /** The types of the Any values that had to stay bytes, because the registry lacks them. */
  readonly unknownTypes: string[] = [];

  constructor(private readonly registry: Registry) {}

  of(type: DescMessage, message: Message): JsonValue {
    try {
      return toJson(type, message, { alwaysEmitImplicit: true, useProtoFieldName: true, registry: this.registry });
    } catch {
      return this.byHand(type, message);
    }
  }

  private byHand(type: DescMessage, message: Message): JsonValue {
    switch (type.typeName) {
      case 'google.protobuf.Any':
        return this.any(message as Any);
      case 'google.protobuf.FieldMask':
        return (message as FieldMask).paths.join(',');
      case 'google.protobuf.Struct':
      case 'google.protobuf.ListValue':
      case 'google.protobuf.Value':
        return Object.values(this.fields(type, message))[0] ?? null;
      default:
        return this.fields(type, message);
    }
  }

  private any({ typeUrl, value }: Any): JsonObject {
    const name = typeUrl.slice(typeUrl.lastIndexOf('/') + 1);
    const type = this.registry.getMessage(name);
    if (!type) this.unknownTypes.push(name);
    const message = type && readable(type, value);
    if (!message) return { '@type': typeUrl, value: Buffer.from(value).toString('base64') };
    const json = this.of(type, message);
    return { ...(hasCustomJsonRepresentation(type) ? { value: json } : (json as JsonObject)), '@type': typeUrl };
  }

  private fields(type: DescMessage, message: Message): JsonObject {
    const values = reflect(type, message);
    const written = values.sortedFields.filter(
      (field) => values.isSet(field) || field.presence === FeatureSet_FieldPresence.IMPLICIT,
    );
    return Object.fromEntries(written.map((field) => [field.name, this.value(field, values.get(field))]));
  }

  private value(field: DescField, value: unknown): JsonValue {
    if (isReflectList(value)) return Array.from(value, (item) => this.value(field, item));
    if (isReflectMap(value)) return Object.fromEntries(Array.from(value, ([key, it]) => [key, this.value(field, it)]));
    if (isReflectMessage(value)) return this.of(value.desc, value.message);
    if (value instanceof Uint8Array) return Buffer.from(value).toString('base64');
    if (field.enum) return field.enum.value[value as number]?.name ?? (value as number);
    if (typeof value === 'bigint' || (typeof value === 'number' && !Number.isFinite(value))) return String(value);
    return value as JsonValue;
  }
}

function readable(type: DescMessage, bytes: Uint8Array): Message | undefined {
  try {
    return fromBinary(type, bytes);
  } catch {
    return undefined;
  }
}
