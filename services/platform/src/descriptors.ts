import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createFileRegistry, fromBinary, type FileRegistry } from '@bufbuild/protobuf';
import { FileDescriptorSetSchema } from '@bufbuild/protobuf/wkt';

let registry: FileRegistry | undefined;

/** rowcall's own contracts as a serialized FileDescriptorSet. */
export function descriptorSet(): Buffer {
  return readFileSync(join(__dirname, '../../../proto/descriptors.binpb'));
}

export function descriptorRegistry(): FileRegistry {
  return (registry ??= createFileRegistry(fromBinary(FileDescriptorSetSchema, descriptorSet())));
}
