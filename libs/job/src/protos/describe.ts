import { create, fromJson, type DescMessage, type MessageShape } from '@bufbuild/protobuf';
import * as wkt from '@bufbuild/protobuf/wkt';
import { FieldDescriptorProto_Label as Label, FieldDescriptorProto_Type as FieldType } from '@bufbuild/protobuf/wkt';
import { Enum, Field, MapField, Service, Type, type NamespaceBase, type ReflectionObject } from 'protobufjs';
import { mapEntryName } from './names';

const EDITIONS = new Map(wkt.EditionSchema.values.map(({ name, number }) => [name.replace('EDITION_', ''), number]));

/** The options that bear on a call. The parser copies a file's `features` to each declaration at its top. */
const CALL_OPTIONS = ['packed', 'features', 'idempotency_level'];

const SCALARS = new Map(
  wkt.FieldDescriptorProto_TypeSchema.values
    .map(({ localName, number }) => [localName.toLowerCase(), number] as const)
    .filter(([name]) => !['message', 'enum', 'group'].includes(name)),
);

/**
 * Turns what protobufjs parsed from one file into a descriptor, with type names left as they were written.
 * The library's own `toDescriptor` loses presence, JSON names and the syntax, and misnames map entries.
 */
export function describeFile(name: string, syntax: string, scope: NamespaceBase): wkt.FileDescriptorProto {
  const edition = EDITIONS.get(syntax);
  return create(wkt.FileDescriptorProtoSchema, {
    name,
    package: scope.fullName.slice(1),
    ...(edition ? { syntax: 'editions', edition } : { syntax }),
    messageType: childrenOf(scope, Type).map(describeMessage),
    enumType: childrenOf(scope, Enum).map(describeEnum),
    extension: childrenOf(scope, Field).map(describeField),
    service: childrenOf(scope, Service).map(describeService),
  });
}

function describeMessage(message: Type): wkt.DescriptorProto {
  const fields = message.fieldsArray.filter((field) => !field.declaringField);
  const maps = fields.filter((field) => field instanceof MapField);
  return create(wkt.DescriptorProtoSchema, {
    name: message.name,
    options: optionsOf(message, wkt.MessageOptionsSchema),
    field: fields.map(describeField),
    oneofDecl: message.oneofsArray.map(({ name }) => ({ name })),
    nestedType: [...childrenOf(message, Type).map(describeMessage), ...maps.map(describeMapEntry)],
    enumType: childrenOf(message, Enum).map(describeEnum),
    extension: childrenOf(message, Field).map(describeField),
  });
}

function describeField(field: Field): wkt.FieldDescriptorProto {
  const { parent, partOf, options } = field;
  return create(wkt.FieldDescriptorProtoSchema, {
    name: isGroup(field) ? field.name.toLowerCase() : field.name,
    number: field.id,
    label: labelOf(field),
    ...typeOf(field.map ? mapEntryName(field.name) : field.type),
    ...(isGroup(field) && { type: FieldType.GROUP }),
    extendee: field.extend,
    oneofIndex: partOf && parent instanceof Type ? parent.oneofsArray.indexOf(partOf) : undefined,
    proto3Optional: options?.proto3_optional,
    jsonName: options?.json_name,
    defaultValue: defaultOf(field),
    options: optionsOf(field, wkt.FieldOptionsSchema),
  });
}

function describeMapEntry(map: MapField): wkt.DescriptorProto {
  return create(wkt.DescriptorProtoSchema, {
    name: mapEntryName(map.name),
    options: { mapEntry: true },
    field: [
      { name: 'key', number: 1, label: Label.OPTIONAL, ...typeOf(map.keyType) },
      { name: 'value', number: 2, label: Label.OPTIONAL, ...typeOf(map.type) },
    ],
  });
}

function describeEnum(enumeration: Enum): wkt.EnumDescriptorProto {
  return create(wkt.EnumDescriptorProtoSchema, {
    name: enumeration.name,
    options: optionsOf(enumeration, wkt.EnumOptionsSchema),
    value: Object.entries(enumeration.values).map(([name, number]) => ({ name, number })),
  });
}

function describeService(service: Service): wkt.ServiceDescriptorProto {
  return create(wkt.ServiceDescriptorProtoSchema, {
    name: service.name,
    method: service.methodsArray.map((method) => ({
      name: method.name,
      inputType: method.requestType,
      outputType: method.responseType,
      clientStreaming: method.requestStream,
      serverStreaming: method.responseStream,
      options: optionsOf(method, wkt.MethodOptionsSchema),
    })),
  });
}

function typeOf(name: string): { type: FieldType } | { typeName: string } {
  const type = SCALARS.get(name);
  return type ? { type } : { typeName: name };
}

function labelOf(field: Field): Label {
  if (field.repeated || field.map) return Label.REPEATED;
  return field.toJSON().rule === 'required' ? Label.REQUIRED : Label.OPTIONAL;
}

function isGroup(field: Field): boolean {
  const type = field.parent?.get(field.type);
  return (
    type instanceof Type &&
    'group' in type &&
    type.group === true &&
    type.name.toLowerCase() === field.name.toLowerCase()
  );
}

function defaultOf(field: Field): string | undefined {
  const value: string | number | boolean | undefined = field.options?.default;
  if (typeof value !== 'number') return value?.toString();
  return String(value).replace('Infinity', 'inf').replace('NaN', 'nan');
}

function optionsOf<Schema extends DescMessage>(
  object: ReflectionObject,
  schema: Schema,
): MessageShape<Schema> | undefined {
  const options = Object.entries(object.options ?? {}).filter(([name]) => CALL_OPTIONS.includes(name));
  return options.length > 0 ? fromJson(schema, Object.fromEntries(options), { ignoreUnknownFields: true }) : undefined;
}

function childrenOf<Kind>(scope: NamespaceBase, kind: new (...args: never[]) => Kind): Kind[] {
  return scope.nestedArray.filter((child): child is ReflectionObject & Kind => child instanceof kind);
}
