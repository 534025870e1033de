import type {
  DescriptorProto,
  EnumDescriptorProto,
  FieldDescriptorProto,
  FileDescriptorProto,
  ServiceDescriptorProto,
} from '@bufbuild/protobuf/wkt';
import { FieldDescriptorProto_Type as FieldType } from '@bufbuild/protobuf/wkt';

type TypeKind = 'message' | 'enum';

/** A message, enum, extension or service at the top of a file, with everything nested in it. */
export interface Declaration {
  file: FileDescriptorProto;
  proto: DescriptorProto | EnumDescriptorProto | FieldDescriptorProto | ServiceDescriptorProto;
  /** The types it defines, by absolute name. */
  types: Map<string, TypeKind>;
  /** The types it uses. */
  references: Reference[];
}

export interface Reference {
  file: FileDescriptorProto;
  /** The absolute name of the message, service or package in which the name was written. */
  scope: string;
  /** As written: absolute if it starts with a dot. */
  name: string;
  /** Only a field's type can be an enum. */
  allowsEnum: boolean;
  /** Writes the type that the name turned out to mean into the descriptor. */
  bind(absoluteName: string, kind: TypeKind): void;
}

export function declarationsOf(file: FileDescriptorProto): Declaration[] {
  const scope = file.package && `.${file.package}`;
  return [...file.enumType, ...file.messageType, ...file.extension, ...file.service].map((proto) => {
    const declaration: Declaration = { file, proto, types: new Map(), references: [] };
    survey(proto, scope, declaration);
    return declaration;
  });
}

/** Every message of a file, however deeply nested. */
export function messagesOf(file: FileDescriptorProto): DescriptorProto[] {
  const withNested = (message: DescriptorProto): DescriptorProto[] => [
    message,
    ...message.nestedType.flatMap(withNested),
  ];
  return file.messageType.flatMap(withNested);
}

/** The absolute names that a reference could mean, from the innermost scope outwards. */
export function candidatesFor({ scope, name }: Reference): string[] {
  if (name.startsWith('.')) return [name];
  const parts = scope.split('.');
  return parts.map((_, dropped) => [...parts.slice(0, parts.length - dropped), name].join('.'));
}

function survey(proto: Declaration['proto'], scope: string, into: Declaration): void {
  const fullName = `${scope}.${proto.name}`;
  const refer = (name: string, bind: Reference['bind'], allowsEnum = false) => {
    if (name) into.references.push({ file: into.file, scope, name, allowsEnum, bind });
  };

  switch (proto.$typeName) {
    case 'google.protobuf.EnumDescriptorProto':
      into.types.set(fullName, 'enum');
      break;
    case 'google.protobuf.DescriptorProto':
      into.types.set(fullName, 'message');
      for (const member of [...proto.enumType, ...proto.nestedType, ...proto.field, ...proto.extension]) {
        survey(member, fullName, into);
      }
      break;
    case 'google.protobuf.FieldDescriptorProto':
      refer(proto.extendee, (name) => (proto.extendee = name));
      refer(proto.typeName, (name, kind) => setType(proto, name, kind), true);
      break;
    case 'google.protobuf.ServiceDescriptorProto':
      for (const method of proto.method) {
        refer(method.inputType, (name) => (method.inputType = name));
        refer(method.outputType, (name) => (method.outputType = name));
      }
  }
}

function setType(field: FieldDescriptorProto, name: string, kind: TypeKind): void {
  field.typeName = name;
  if (field.type !== FieldType.GROUP) field.type = kind === 'enum' ? FieldType.ENUM : FieldType.MESSAGE;
}
