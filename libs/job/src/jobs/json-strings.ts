type Replace = (text: string, name: string) => string;

const STARTS_LIKE_JSON = /^\s*(\[|\{\s*["{}])/;
const STRING_OR_KEY = /"([^"\\]*(?:\\.[^"\\]*)*)"(\s*:)?/g;

/** Replaces every string in a JSON value. `name` is the nearest key above it. */
export function mapStrings<T>(value: T, map: Replace, name = ''): T {
  if (typeof value === 'string') return map(value, name) as T;
  if (Array.isArray(value)) return value.map((item: unknown) => mapStrings(item, map, name)) as T;
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapStrings(item, map, key)])) as T;
}

/** Whether a body that is a string is JSON text, and not one template such as `{payload}`. */
export function isJsonText(body: string): boolean {
  return STARTS_LIKE_JSON.test(body);
}

/** Like `mapStrings`, for a body in either form. In JSON text, strings keep their escapes and go by the last key. */
export function mapBodyStrings(body: unknown, map: Replace): unknown {
  if (typeof body !== 'string' || !isJsonText(body)) return mapStrings(body, map);
  let name = '';
  return body.replaceAll(STRING_OR_KEY, (token, text: string, colon?: string) => {
    if (colon) name = text;
    return colon ? token : `"${map(text, name)}"`;
  });
}
