import { type DescMessage, ScalarType } from '@bufbuild/protobuf';
import { fieldsOf, type FieldType, typeOf } from './field-types';

type Shorten = (json: unknown) => unknown;

/**
 * A float of 0.1 widens to the double 0.10000000149011612. The function returned gives each float in a message's
 * JSON the fewest digits that still name it, in place.
 */
export function floatShortener(message: DescMessage): Shorten {
  const isFloatValue = message.typeName === 'google.protobuf.FloatValue';
  return isFloatValue ? shortest : (compile({ kind: 'message', message }, new Map()) ?? ((json) => json));
}

/** Undefined for a type with no float in it, which then costs nothing. */
function compile(type: FieldType, compiled: Map<DescMessage, Shorten | undefined>): Shorten | undefined {
  if (type.kind === 'scalar') return type.scalar === ScalarType.FLOAT ? shortest : undefined;
  if (type.kind === 'list' || type.kind === 'map') {
    const shorten = compile(type.of, compiled);
    return shorten && ((json) => update(json, Object.keys(json as object), () => shorten));
  }
  if (type.kind !== 'message') return undefined;
  if (compiled.has(type.message)) return compiled.get(type.message);

  const byField = new Map<string, Shorten>();
  const shortenFields: Shorten = (json) => update(json, byField.keys(), (name) => byField.get(name));
  // Entered before its fields are compiled, since a message may contain itself.
  compiled.set(type.message, shortenFields);
  for (const field of fieldsOf(type)) {
    const shorten = compile(typeOf(field), compiled);
    if (shorten) byField.set(field.name, shorten);
  }
  if (byField.size === 0) compiled.set(type.message, undefined);
  return compiled.get(type.message);
}

function update(json: unknown, keys: Iterable<string>, shortenerOf: (key: string) => Shorten | undefined): unknown {
  const values = json as Record<string, unknown>;
  for (const key of keys) {
    if (Object.hasOwn(values, key)) values[key] = shortenerOf(key)?.(values[key]);
  }
  return json;
}

function shortest(float: unknown): unknown {
  if (typeof float !== 'number') return float;
  // Any six digits survive a float, so a value that needs fewer shows as six with zeros at the end.
  for (let digits = 6; digits < 9; digits++) {
    const candidate = Number(float.toPrecision(digits));
    if (Math.fround(candidate) === float) return candidate;
  }
  return Number(float.toPrecision(9));
}
