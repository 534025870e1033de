import { ScalarType, type DescEnum, type DescField, type JsonValue } from '@bufbuild/protobuf';
import { FeatureSet_FieldPresence as Presence } from '@bufbuild/protobuf/wkt';
import { parseDuration } from '#platform/durations';
import type { SourceValue } from './source-value';

const NUMBER = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
const BASE64 = /^(?:[\w+/-]{4})*(?:[\w+/-]{2}(?:==)?|[\w+/-]{3}=?)?$/;
const LONGEST_DURATION_MS = 315_576_000_000 * 1000;

const UNSIGNED = new Set([ScalarType.UINT32, ScalarType.FIXED32, ScalarType.UINT64, ScalarType.FIXED64]);
const LARGEST: Partial<Record<ScalarType, number>> = {
  [ScalarType.UINT32]: 2 ** 32 - 1,
  [ScalarType.FIXED32]: 2 ** 32 - 1,
  [ScalarType.INT32]: 2 ** 31 - 1,
  [ScalarType.SINT32]: 2 ** 31 - 1,
  [ScalarType.SFIXED32]: 2 ** 31 - 1,
};

/** Fields that can tell zero from unset, and have no use for it. */
const NEVER_ZERO = new Set([
  'field rowcall.v1.Partitioning.fixed_size',
  'field rowcall.v1.Partitioning.fixed_count',
  'field rowcall.v1.Job.timeout',
  'field rowcall.v1.Job.rate_period',
]);

export function scalarJson(field: DescField, type: ScalarType, source: SourceValue): JsonValue {
  switch (type) {
    case ScalarType.STRING:
      return source.text();
    case ScalarType.BYTES:
      return matching(BASE64, 'base64', source, (text) => text.replace(/\s/g, ''));
    case ScalarType.BOOL:
      return matching(/^(?:true|false)$/, 'true or false', source, (text) => text.toLowerCase()) === 'true';
    case ScalarType.FLOAT:
    case ScalarType.DOUBLE:
      return real(field, source);
    default:
      return integer(field, type, source);
  }
}

export function enumJson({ values }: DescEnum, source: SourceValue): string {
  const names = values.map(({ name }) => name);
  const expected = `one of ${names.filter((name) => !name.endsWith('UNSPECIFIED')).join(', ')}`;
  const name = source.text(expected).toUpperCase();
  if (!names.includes(name)) throw source.mustBe(expected);
  return name;
}

export function durationJson(field: DescField, source: SourceValue): string {
  const expected = 'a duration such as 500ms, 30s, 10m, 2h or 1d';
  const ms = parseDuration(source.text(expected));
  if (ms === undefined || ms > LONGEST_DURATION_MS) throw source.mustBe(expected);
  if (ms === 0) checkZero(field, source);
  return `${(ms / 1000).toFixed(9)}s`;
}

function real(field: DescField, source: SourceValue): number {
  const value = Number(matching(NUMBER, 'a number', source));
  if (!Number.isFinite(value)) throw source.mustBe('a finite number');
  if (field.name.endsWith('_percent') && (value < 0 || value > 100)) throw source.mustBe('from 0 to 100');
  if (value === 0) checkZero(field, source);
  return value;
}

function integer(field: DescField, type: ScalarType, source: SourceValue): number {
  const value = Number(matching(NUMBER, 'a whole number', source));
  const largest = LARGEST[type] ?? Number.MAX_SAFE_INTEGER;
  if (!Number.isInteger(value)) throw source.mustBe('a whole number');
  if (value < 0 && UNSIGNED.has(type)) throw source.invalid('cannot be negative.');
  if (Math.abs(value) > largest) throw source.mustBe(`at most ${largest}`);
  if (value === 0) checkZero(field, source);
  return value;
}

/** Most numbers cannot tell zero from unset, so `rateLimit: 0` would lift the limit, where it may be meant to stop. */
function checkZero(field: DescField, source: SourceValue): void {
  const meansUnset = field.fieldKind === 'scalar' && field.presence === Presence.IMPLICIT;
  if (meansUnset || NEVER_ZERO.has(field.toString())) {
    throw source.invalid('must be more than 0. Leave it out to get the default.');
  }
}

function matching(pattern: RegExp, expected: string, source: SourceValue, tidy = (text: string) => text): string {
  const text = tidy(source.text(expected));
  if (!pattern.test(text)) throw source.mustBe(expected);
  return text;
}
