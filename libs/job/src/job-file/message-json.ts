import type { DescField, DescMessage, DescOneof, JsonObject, JsonValue } from '@bufbuild/protobuf';
import { jsonText } from './json-text';
import { durationJson, enumJson, scalarJson } from './scalar-json';
import type { SourceValue } from './source-value';
import { unknownKey } from './unknown-key';

/** Strings that are converted like cells, and so may hold JSON, which is easier to write as YAML than in quotes. */
const TAKES_JSON = new Set(['field rowcall.v1.Job.parameters', 'field rowcall.v1.Variable.value']);
/** Any other null is the same as leaving the key out. */
const OFF_WHEN_NULL = 'field rowcall.v1.Ebatch.edd_file';
const IS_JSON = 'field rowcall.v1.Script.model';

/** Checks a value against a message's descriptor, and gives it in protobuf's strict JSON mapping. */
export function messageJson(message: DescMessage, source: SourceValue, outer?: DescMessage): JsonObject {
  const fieldFor = (key: string) => message.fields.find((field) => field.jsonName === key || field.name === key);
  const expected = ['a map', message.fields.map((field) => field.jsonName).join(', ')].filter(Boolean).join(' of ');
  const chosen = new Map<DescOneof, SourceValue>();
  const json: JsonObject = {};

  for (const { key, value } of source.entries(expected, (key) => fieldFor(key)?.name ?? key)) {
    const field = fieldFor(key);
    if (!field) throw value.error(unknownKey(key, message, source.path, outer));
    if (value.kind === 'null' && field.toString() === OFF_WHEN_NULL) json[field.jsonName] = '';
    if (value.kind === 'null') continue;

    if (field.oneof) {
      const rival = chosen.get(field.oneof);
      if (rival) throw value.invalid(`cannot go with ${rival.path} on line ${rival.line}. Keep one of them.`);
      chosen.set(field.oneof, value);
    }
    json[field.jsonName] = fieldJson(field, value);
  }
  return json;
}

function fieldJson(field: DescField, source: SourceValue): JsonValue {
  switch (field.fieldKind) {
    case 'list':
      return source.items().map((item) => valueJson(field, item));
    case 'map':
      return Object.fromEntries(source.entries().map(({ key, value }) => [key, valueJson(field, value)]));
    default:
      return valueJson(field, source);
  }
}

function valueJson(field: DescField, source: SourceValue): JsonValue {
  if (field.message?.typeName === 'google.protobuf.Duration') return durationJson(field, source);
  if (field.message?.typeName === 'google.protobuf.Value') return anyJson(source);
  if (field.message) return messageJson(field.message, source, field.parent);
  if (field.enum) return enumJson(field.enum, source);
  if (field.toString() === IS_JSON) return jsonText(source);
  if ((source.kind === 'map' || source.kind === 'list') && TAKES_JSON.has(field.toString())) return jsonText(source);
  return scalarJson(field, field.scalar, source);
}

/**
 * A Value holds numbers as doubles, and an object puts a key such as "2024" first. Where that would change what was
 * written, the value is given as its JSON text, which a body takes as well.
 */
function anyJson(source: SourceValue): JsonValue {
  if (source.kind === 'blank') throw source.invalid('has no value. Give one, or remove it.');
  const text = jsonText(source);
  const value = JSON.parse(text) as JsonValue;
  return JSON.stringify(value) === text && !text.includes('"__proto__":') ? value : text;
}
