import { stringify } from 'yaml';

/** Fields in which "", false or {} says something that leaving them out would not. */
const MEANT_WHEN_EMPTY = new Set([
  'comment',
  'header',
  'reuse',
  'eddFile',
  'idempotent',
  'tls',
  'sequential',
  'continue',
]);
/** Maps, whose keys and values are the user's own. */
const MAPS = new Set(['parameters', 'mapping', 'metadata', 'headers', 'query', 'body']);
const MAPS_OF_MESSAGES = new Set(['routes', 'recordTypes', 'variables']);

/** A job as a person would write its file: without the fields that have their defaults. */
export function jobYaml(job: object): string {
  return stringify(withoutDefaults(job), { lineWidth: 0 });
}

function withoutDefaults(value: unknown, key = ''): unknown {
  if (Array.isArray(value)) return value.map((item) => withoutDefaults(item));
  if (typeof value !== 'object' || value === null || MAPS.has(key)) return value;
  if (key === 'graphql') return Object.fromEntries(Object.entries(value).filter(([, field]) => field));
  if ('seconds' in value && 'nanos' in value) return `${Number(value.seconds) + Number(value.nanos) / 1e9}s`;
  const entries = Object.entries(value).map(([name, field]) => [name, withoutDefaults(field, name)] as const);
  return Object.fromEntries(
    entries.filter(([name, field]) => MAPS_OF_MESSAGES.has(key) || MEANT_WHEN_EMPTY.has(name) || !isDefault(field)),
  );
}

function isDefault(value: unknown): boolean {
  return !value || value === 'UNSPECIFIED' || (typeof value === 'object' && Object.keys(value).length === 0);
}
