import { type DescMessage, isMessage, type JsonValue, type Message } from '@bufbuild/protobuf';
import { protoSnakeCase } from '@bufbuild/protobuf/reflect';
import { FieldMaskSchema } from '@bufbuild/protobuf/wkt';
import { valueAt } from '../../targets/reply-path';
import { type FieldType, holds, mapMembers } from './field-types';

type Parse = (json: JsonValue) => Message;

/**
 * Protobuf's JSON mapping takes only lowerCamelCase in a FieldMask, and has no spelling at all for a path such as
 * `address_1`. The function returned also takes paths as the .proto file has them, in that text or as
 * `{paths: [...]}`. They pass through `parse` as hex.
 */
export function takingAnyMask(request: DescMessage, parse: Parse): Parse {
  const type = { kind: 'message', message: request } as const;
  if (isMask(type) || !holds(type, isMask)) return parse;
  return (json) => {
    const message = parse(hideMasks(json, type));
    revealMasks(message);
    return message;
  };
}

export function isMask(type: FieldType): boolean {
  return type.kind === 'message' && type.message.typeName === FieldMaskSchema.typeName;
}

function hideMasks(json: JsonValue, type: FieldType): JsonValue {
  if (!isMask(type)) return mapMembers(json, type, hideMasks);
  const paths =
    typeof json === 'string' ? Array.from(json.match(/[^,\s]+/g) ?? [], asInProto) : valueAt(json, ['paths']);
  return Array.isArray(paths) ? paths.map((path: string) => Buffer.from(path).toString('hex')).join(',') : json;
}

function asInProto(path: string): string {
  return path.replaceAll(/`[^`]*`|[^.]+/g, (step) => (/[_`]/.test(step) ? step : protoSnakeCase(step)));
}

function revealMasks(value: unknown): void {
  if (isMessage(value, FieldMaskSchema)) value.paths = value.paths.map((hex) => Buffer.from(hex, 'hex').toString());
  else if (typeof value === 'object' && value && !ArrayBuffer.isView(value)) Object.values(value).forEach(revealMasks);
}
