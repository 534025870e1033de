import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createFileRegistry, fromBinary, toJson, type FileRegistry, type JsonValue } from '@bufbuild/protobuf';
import { FileDescriptorSetSchema } from '@bufbuild/protobuf/wkt';

let registry: FileRegistry | undefined;

/** rowcall's own contracts as a serialized FileDescriptorSet. */
export function descriptorSet(): Buffer {
  return readFileSync(join(dirname(require.resolve('rowcall/package.json')), 'proto/descriptors.binpb'));
}

export function descriptorRegistry(): FileRegistry {
  return (registry ??= createFileRegistry(fromBinary(FileDescriptorSetSchema, descriptorSet())));
}

export interface Encoder<T> {
  encode(message: T): { finish(): Uint8Array };
}

/** A message in protobuf's JSON mapping. `name` is that of its type in `rowcall.v1`. */
export function messageJson<T>(name: string, codec: Encoder<T>, message: T, { zeros = true } = {}): JsonValue {
  const type = descriptorRegistry().getMessage(`rowcall.v1.${name}`)!;
  return toJson(type, fromBinary(type, codec.encode(message).finish()), { alwaysEmitImplicit: zeros });
}
