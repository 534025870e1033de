// Node servers describe themselves through protobufjs, whose descriptors differ from protoc's in ways that change
// what a call carries. This undoes the differences that `link` does not.
import { isFieldSet } from '@bufbuild/protobuf';
import {
  FieldDescriptorProto_Label as Label,
  FieldDescriptorProtoSchema,
  FieldOptionsSchema,
  type DescriptorProto,
  type FieldDescriptorProto,
  type FileDescriptorProto,
} from '@bufbuild/protobuf/wkt';
import { messagesOf } from '#job/protos/declarations';
import { mapEntryName } from '#job/protos/names';

/** Changes the files that protobufjs wrote, and leaves others alone. */
export function repairNodeDescriptors(files: FileDescriptorProto[]): void {
  const messages = files.filter(isFromProtobufjs).flatMap(messagesOf);
  const camelCased = lostUnderscores(messages.flatMap(({ field }) => field.filter(isOrdinary)));

  for (const message of messages) {
    message.extension.push(...message.field.filter(({ extendee }) => extendee));
    message.field = message.field.filter(isOrdinary);
    for (const field of message.field) {
      const mapEntry = mapEntryOf(field, message);
      if (hadPresence(field, message)) field.proto3Optional = true;
      if (camelCased) field.name = snakeCase(field.name);
      // The entry of a map `item` arrives as "Item", which hides a real message of that name.
      if (mapEntry) field.typeName = mapEntry.name = mapEntryName(field.name);
    }
    if (camelCased) for (const oneof of message.oneofDecl) oneof.name = snakeCase(oneof.name);
  }
}

/** protobufjs makes one file of each package, named after it, with no imports and no JSON names. */
function isFromProtobufjs(file: FileDescriptorProto): boolean {
  return (
    file.name === `${file.package.replaceAll('.', '_') || 'root'}.proto` &&
    file.package !== 'google.protobuf' &&
    file.syntax === 'proto3' &&
    file.dependency.length === 0 &&
    messagesOf(file).every(({ field }) => field.every(({ jsonName, typeName }) => !jsonName && typeName[0] !== '.'))
  );
}

/** Extensions arrive among the fields, both where they are declared and, under their full name, where they apply. */
function isOrdinary(field: FieldDescriptorProto): boolean {
  return !field.extendee && !field.name.includes('.');
}

/**
 * Loaded without `keepCase`, `customer_id` arrives as `customerId`. Nothing says so, but then no field has an
 * underscore before a small letter, and none has two capitals in a row. A wrong guess changes only the spelling of
 * output columns, because the name that arrived stays valid as the field's JSON name.
 */
function lostUnderscores(fields: FieldDescriptorProto[]): boolean {
  return !fields.some(({ name }) => /._[a-z]|^[A-Z]|[A-Z]{2}/.test(name));
}

function snakeCase(name: string): string {
  return name.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
}

/** Every file arrives as proto3, in which a zero is not sent unless the field is marked `optional`. */
function hadPresence(field: FieldDescriptorProto, message: DescriptorProto): boolean {
  if (field.label === Label.REPEATED) return false;
  if (isFieldSet(field, FieldDescriptorProtoSchema.field.oneofIndex)) {
    return message.oneofDecl[field.oneofIndex]?.name === `_${field.name}`;
  }
  // Only in proto2 does a single value come out as "not packed".
  const wasProto2 = field.options !== undefined && isFieldSet(field.options, FieldOptionsSchema.field.packed);
  return wasProto2 || isFieldSet(field, FieldDescriptorProtoSchema.field.defaultValue);
}

function mapEntryOf(field: FieldDescriptorProto, message: DescriptorProto): DescriptorProto | undefined {
  const entryName = field.name.replace(/^./, (first) => first.toUpperCase());
  if (field.label !== Label.REPEATED || field.typeName !== entryName) return undefined;
  return message.nestedType.find(({ name, options }) => options?.mapEntry && name === entryName);
}
