import { type JsonValue, ScalarType } from '@bufbuild/protobuf';
import { type FieldType, mapMembers } from './field-types';

export function isFloat(type: FieldType): boolean {
  if (type.kind === 'message') return type.message.typeName === 'google.protobuf.FloatValue';
  return type.kind === 'scalar' && type.scalar === ScalarType.FLOAT;
}

/** A float of 0.1 widens to the double 0.10000000149011612. This gives each the fewest digits that still name it. */
export function shortenFloats(json: JsonValue, type: FieldType): JsonValue {
  if (typeof json !== 'number' || !isFloat(type)) return mapMembers(json, type, shortenFloats);
  // Any six digits survive a float, so a value that needs fewer shows as six with zeros at the end.
  for (let digits = 6; digits < 9; digits++) {
    const candidate = Number(json.toPrecision(digits));
    if (Math.fround(candidate) === json) return candidate;
  }
  return Number(json.toPrecision(9));
}
