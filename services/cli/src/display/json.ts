import { fromBinary, toJson, type JsonValue } from '@bufbuild/protobuf';
import { descriptorRegistry } from '#platform/descriptors';

interface Codec<T> {
  encode(message: T): { finish(): Uint8Array };
}

/** A message in protobuf's JSON mapping. `name` is that of its type in `rowcall.v1`. */
export function messageJson<T>(name: string, codec: Codec<T>, message: T, { zeros = true } = {}): JsonValue {
  const type = descriptorRegistry().getMessage(`rowcall.v1.${name}`)!;
  return toJson(type, fromBinary(type, codec.encode(message).finish()), { alwaysEmitImplicit: zeros });
}

export function printJson<T>(name: string, codec: Codec<T>, message: T): void {
  process.stdout.write(`${JSON.stringify(messageJson(name, codec, message))}\n`);
}
