import { type DescEnum, type DescField, type DescMessage, type JsonValue, ScalarType } from '@bufbuild/protobuf';
import { hasCustomJsonRepresentation, isWrapperDesc } from '@bufbuild/protobuf/wkt';
import { fold } from '#rows/names';
import { fieldPath } from '../../mapping/field-path';
import type { ReplyPath } from '../../targets/reply-path';

/** What a place in a message holds, as protobuf's JSON mapping sees it. */
export type FieldType =
  | { kind: 'scalar'; scalar: ScalarType }
  | { kind: 'enum'; enum: DescEnum }
  | { kind: 'message'; message: DescMessage }
  | { kind: 'list' | 'map'; of: FieldType }
  /** A place inside a Struct or an Any, where no schema reaches. */
  | { kind: 'free' };

export interface Place {
  /** Spelled as in the .proto file. */
  path: ReplyPath;
  /** The path, dotted. */
  field: string;
  type: FieldType;
}

const FREE_FORM = new Set(['Struct', 'Value', 'ListValue', 'Any'].map((name) => `google.protobuf.${name}`));

/** Whether no schema says what it holds. */
export function isFreeForm(type: FieldType): boolean {
  return type.kind === 'free' || (type.kind === 'message' && FREE_FORM.has(type.message.typeName));
}

export function typeOf(field: DescField): FieldType {
  const single = singleTypeOf(field);
  return field.fieldKind === 'list' || field.fieldKind === 'map' ? { kind: field.fieldKind, of: single } : single;
}

function singleTypeOf({ scalar, message, enum: values }: DescField): FieldType {
  if (values) return { kind: 'enum', enum: values };
  if (!message) return { kind: 'scalar', scalar: scalar ?? ScalarType.STRING };
  return isWrapperDesc(message) ? { kind: 'scalar', scalar: message.fields[0].scalar } : { kind: 'message', message };
}

/** The fields that the type's JSON form has. A Timestamp, for one, is a string and has none. */
export function fieldsOf(type: FieldType): readonly DescField[] {
  return type.kind === 'message' && !hasCustomJsonRepresentation(type.message) ? type.message.fields : [];
}

/** Whether its JSON form is an object with keys that columns can fill. */
export function takesKeys(message: DescMessage): boolean {
  return !hasCustomJsonRepresentation(message) || message.typeName === 'google.protobuf.Struct';
}

/** Follows a path as a person wrote it, whatever its case, spaces, underscores and hyphens. */
export function placeAt(root: DescMessage, steps: ReplyPath): Place | undefined {
  const place: Omit<Place, 'field'> = { path: [], type: { kind: 'message', message: root } };
  for (const step of steps) {
    const { type } = place;
    if (isFreeForm(type)) {
      place.path.push(step);
      place.type = { kind: 'free' };
    } else if (type.kind === 'map' || (type.kind === 'list' && typeof step === 'number')) {
      place.path.push(type.kind === 'map' ? String(step) : step);
      place.type = type.of;
    } else {
      const field = fieldNamed(place.path.length === 0 ? root.fields : fieldsOf(type), String(step));
      if (!field) return undefined;
      place.path.push(field.name);
      place.type = typeOf(field);
    }
  }
  return { ...place, field: place.path.join('.') };
}

/** The place that a name such as `items[0].sku` means. Brackets that index no list are part of a map's key. */
export function placeNamed(root: DescMessage, name: string): Place | undefined {
  return placeAt(root, fieldPath(name)) ?? placeAt(root, name.split('.'));
}

export function fieldNamed(fields: readonly DescField[], name: string): DescField | undefined {
  return (
    fields.find((field) => field.name === name) ??
    fields.find((field) => field.jsonName === name) ??
    fields.find((field) => fold(field.name) === fold(name))
  );
}

/** The dotted paths of a message's fields, and of their fields down to `depth` levels. */
export function fieldPaths(fields: readonly DescField[], depth: number): string[] {
  if (depth === 0) return [];
  return fields.flatMap((field) => [
    field.name,
    ...fieldPaths(fieldsOf(typeOf(field)), depth - 1).map((path) => `${field.name}.${path}`),
  ]);
}

/** Whether two dotted paths are the same field, or one lies inside the other. */
export function overlap(a: string, b: string): boolean {
  return a === b || a.startsWith(`${b}.`) || b.startsWith(`${a}.`);
}

/** Whether the type, or any that it contains, passes the test. */
export function holds(type: FieldType, test: (type: FieldType) => boolean, seen = new Set<DescMessage>()): boolean {
  if (test(type)) return true;
  if ('of' in type) return holds(type.of, test, seen);
  if (type.kind !== 'message' || seen.has(type.message)) return false;
  seen.add(type.message);
  return fieldsOf(type).some((field) => holds(typeOf(field), test, seen));
}

/** A copy of a list's, a map's or a message's JSON, with each member that the type knows replaced. */
export function mapMembers(
  json: JsonValue,
  type: FieldType,
  replace: (member: JsonValue, type: FieldType) => JsonValue,
): JsonValue {
  if (typeof json !== 'object' || json === null) return json;
  if (Array.isArray(json)) return type.kind === 'list' ? json.map((item) => replace(item, type.of)) : json;
  const members = Object.entries(json).map(([key, value]) => {
    const field = fieldsOf(type).find(({ name, jsonName }) => key === name || key === jsonName);
    const inner = type.kind === 'map' ? type.of : field && typeOf(field);
    return [key, inner ? replace(value, inner) : value] as const;
  });
  return Object.fromEntries(members);
}
