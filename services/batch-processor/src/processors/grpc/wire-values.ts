import { BinaryReader, WireType } from '@bufbuild/protobuf/wire';

/** Follows a path of field numbers through nested messages, to strings, bytes or messages. Throws if they are damaged. */
export function valuesAt(message: Uint8Array, [wanted, ...rest]: number[]): Uint8Array[] {
  if (wanted === undefined) return [message];
  const values: Uint8Array[] = [];
  const reader = new BinaryReader(message);
  while (reader.pos < reader.len) {
    const [field, wireType] = reader.tag();
    if (field === wanted && wireType === WireType.LengthDelimited) values.push(...valuesAt(reader.bytes(), rest));
    else reader.skip(wireType, field);
  }
  return values;
}
