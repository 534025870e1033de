import { type DescMessage, isMessage, type JsonValue, type Message } from '@bufbuild/protobuf';
import { protoSnakeCase } from '@bufbuild/protobuf/reflect';
import { FieldMaskSchema } from '@bufbuild/protobuf/wkt';
import { valueAt } from '../../targets/reply-path';
import { fieldsOf, type FieldType, typeOf } from './field-types';

type Parse = (json: JsonValue) => Message;

/**
 * Protobuf's JSON mapping takes only lowerCamelCase in a FieldMask, and has no spelling at all for a path such as
 * `address_1`. The function returned also takes paths as the .proto file has them, in that text or as
 * `{paths: [...]}`. They pass through `parse` as hex.
 */
export function takingAnyMask(request: DescMessage, parse: Parse): Parse {
  if (!holdsMask(request, new Set())) return parse;
  return (json) => {
    const message = parse(hideMasks(json, { kind: 'message', message: request }));
    revealMasks(message);
    return message;
  };
}

function holdsMask(message: DescMessage, seen: Set<DescMessage>): boolean {
  if (seen.has(message)) return false;
  seen.add(message);
  return fieldsOf({ kind: 'message', message }).some(
    (field) => field.message && (isMask(field.message) || holdsMask(field.message, seen)),
  );
}

function isMask({ typeName }: DescMessage): boolean {
  return typeName === FieldMaskSchema.typeName;
}

function hideMasks(json: JsonValue, type: FieldType): JsonValue {
  if (type.kind === 'message' && isMask(type.message)) {
    const paths =
      typeof json === 'string' ? Array.from(json.match(/[^,\s]+/g) ?? [], asInProto) : valueAt(json, ['paths']);
    return Array.isArray(paths) ? paths.map((path: string) => Buffer.from(path).toString('hex')).join(',') : json;
  }
  if (typeof json !== 'object' || json === null) return json;
  if (Array.isArray(json)) return type.kind === 'list' ? json.map((item) => hideMasks(item, type.of)) : json;
  const members = Object.entries(json).map(([key, value]) => {
    const field = fieldsOf(type).find(({ name, jsonName }) => key === name || key === jsonName);
    const inner = type.kind === 'map' ? type.of : field && typeOf(field);
    return [key, inner ? hideMasks(value, inner) : value] as const;
  });
  return Object.fromEntries(members);
}

function asInProto(path: string): string {
  return path.replaceAll(/`[^`]*`|[^.]+/g, (step) => (/[_`]/.test(step) ? step : protoSnakeCase(step)));
}

function revealMasks(value: unknown): void {
  if (isMessage(value, FieldMaskSchema)) value.paths = value.paths.map((hex) => Buffer.from(hex, 'hex').toString());
  else if (typeof value === 'object' && value && !ArrayBuffer.isView(value)) Object.values(value).forEach(revealMasks);
}
