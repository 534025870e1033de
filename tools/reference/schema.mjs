// What the reference needs to know about the contracts: their comments, and which types lead to which.
import { readFileSync } from 'node:fs';
import { createFileRegistry, fromBinary } from '@bufbuild/protobuf';
import { FileDescriptorSetSchema } from '@bufbuild/protobuf/wkt';

export const registry = createFileRegistry(
  fromBinary(FileDescriptorSetSchema, readFileSync(new URL('../../proto/descriptors.binpb', import.meta.url))),
);

export const isOurs = (type) => type.typeName.startsWith('rowcall.v1.');

/** These messages, and all of our messages and enums that their fields lead to, each after its first user. */
export function reachableFrom(roots) {
  const found = new Set();
  const visit = (type) => {
    if (!type || !isOurs(type) || found.has(type)) return;
    found.add(type);
    for (const field of type.fields ?? []) visit(field.message ?? field.enum);
  };
  roots.forEach(visit);
  return [...found];
}

/** The comment above a declaration, with each paragraph on one line. */
export function commentOf(declaration) {
  const { file, path } = locate(declaration);
  const location = file.proto.sourceCodeInfo.location.find((each) => each.path.join() === path.join());
  return (location?.leadingComments ?? '')
    .split('\n\n')
    .map((paragraph) => paragraph.replaceAll(/\s+/g, ' ').trim())
    .join('\n\n');
}

/** Source locations are paths of field numbers and indexes, from the file's descriptor down. */
function locate(declaration) {
  if (declaration.kind === 'file') return { file: declaration, path: [] };
  const parent = declaration.parent ?? declaration.file;
  const [number, list] = CHILDREN[parent.kind][declaration.kind];
  const { file, path } = locate(parent);
  return { file, path: [...path, number, parent.proto[list].indexOf(declaration.proto)] };
}

/** Where descriptor.proto keeps each kind of declaration within another. */
const CHILDREN = {
  file: { message: [4, 'messageType'], enum: [5, 'enumType'], service: [6, 'service'] },
  message: { field: [2, 'field'], message: [3, 'nestedType'], enum: [4, 'enumType'], oneof: [8, 'oneofDecl'] },
  enum: { enum_value: [2, 'value'] },
  service: { rpc: [2, 'method'] },
};
