import { create, toBinary } from '@bufbuild/protobuf';
import { protoCamelCase } from '@bufbuild/protobuf/reflect';
import { FileDescriptorSetSchema, type FieldDescriptorProto, type FileDescriptorProto } from '@bufbuild/protobuf/wkt';
import { arrange, type Needs } from './arrange';
import { candidatesFor, declarationsOf, messagesOf, type Declaration, type Reference } from './declarations';
import { wellKnownFiles } from './well-known';

export interface Linked {
  /** A FileDescriptorSet in import order. It lacks the declarations that rest on an unresolved name or a cycle. */
  descriptorSet: Uint8Array;
  /** The full names of the services in the set. */
  services: string[];
  unresolved: Reference[];
  /** The files of which something had to be left out. */
  incomplete: FileDescriptorProto[];
}

/**
 * Finishes descriptors as protoc would: absolute type names, JSON names, and files in import order. Changes its input.
 *
 * Imports are worked out from the types in use, because the declared ones cannot be trusted: Node servers declare
 * none, and other servers often name files that hold only custom options and that they cannot supply.
 */
export function link(files: FileDescriptorProto[]): Linked {
  // Our own copy of google.protobuf is used throughout: its JSON forms depend on exact file and field names.
  const own = files.filter((file) => file.package !== 'google.protobuf').flatMap(prepare);
  const typeNames = own.flatMap(({ references }) => references.map(({ name }) => name));
  const declarations = [...wellKnownFiles(typeNames).flatMap(prepare), ...own];

  const { needs, unresolved } = resolve(declarations);
  const { placed, leftOut } = arrange(needs);
  return {
    descriptorSet: toBinary(FileDescriptorSetSchema, create(FileDescriptorSetSchema, { file: placed })),
    services: placed.flatMap((file) => file.service.map(({ name }) => (file.package && `${file.package}.`) + name)),
    unresolved,
    incomplete: [...new Set(leftOut.map(({ file }) => file))],
  };
}

function prepare(file: FileDescriptorProto): Declaration[] {
  const messages = messagesOf(file);
  for (const scope of [file, ...messages]) scope.extension = scope.extension.filter((field) => !isCustomOption(field));
  // C++ and Python servers leave out a JSON name that is the default one.
  for (const field of messages.flatMap((message) => message.field)) field.jsonName ||= protoCamelCase(field.name);
  return declarationsOf(file);
}

/** These never travel in a call, and would pull in all of descriptor.proto. */
function isCustomOption(extension: FieldDescriptorProto): boolean {
  return /\bprotobuf\.\w+Options$/.test(extension.extendee);
}

function resolve(declarations: Declaration[]): { needs: Needs; unresolved: Reference[] } {
  const types = new Map(
    declarations.flatMap((owner) => [...owner.types].map(([name, kind]) => [name, { name, kind, owner }] as const)),
  );
  const needs: Needs = new Map();
  const unresolved: Reference[] = [];

  for (const declaration of declarations) {
    const owners = declaration.references.map((reference) => {
      const type = candidatesFor(reference)
        .map((name) => types.get(name))
        .find((found) => found && (found.kind === 'message' || reference.allowsEnum));
      if (type) reference.bind(type.name, type.kind);
      else unresolved.push(reference);
      return type?.owner;
    });
    needs.set(declaration, owners);
  }
  return { needs, unresolved };
}
