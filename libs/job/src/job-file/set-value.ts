import { isDeepStrictEqual } from 'node:util';
import { isCollection, isMap, isNode, isPair, isScalar, isSeq, parseDocument, type Pair, type YAMLMap } from 'yaml';

/** The way to a value: keys of maps, and positions in lists. */
export type Keys = (string | number)[];

/**
 * YAML or JSON text with one value replaced or added. Only that value's characters change, since printing the document
 * again would not keep its layout. Undefined if the value cannot be set by itself, because an alias shares it.
 */
export function setValue(text: string, keys: Keys, json: string): string | undefined {
  const edited = edit(text, parseDocument(text, { uniqueKeys: false }).contents, keys, spaced(json));
  const expected = withValue(contentOf(text), keys, contentOf(json));
  return edited !== undefined && isDeepStrictEqual(contentOf(edited), expected) ? edited : undefined;
}

function edit(text: string, node: unknown, keys: Keys, json: string): string | undefined {
  const [key, ...rest] = keys;
  if (isSeq(node)) return edit(text, node.items[Number(key)], rest, json);
  if (!isMap(node)) return undefined;
  const pair = node.items.find((item) => isScalar(item.key) && item.key.source === key);
  if (!pair) return append(text, node, String(key), nested(rest, json));
  const isEmpty = isScalar(pair.value) && pair.value.value === null;
  return rest.length === 0 || isEmpty ? replace(text, pair, nested(rest, json)) : edit(text, pair.value, rest, json);
}

function replace(text: string, { key, value }: Pair, json: string): string {
  const [start, end] = [startOf(value), endOf(text, value)];
  if (end <= start) {
    const afterColon = text.indexOf(':', endOf(text, key)) + 1;
    return splice(text, afterColon, afterColon, ` ${json}`);
  }
  // A list may start in the column of its key, which no other value may.
  const indent = isSeq(value) && !value.flow ? '  ' : '';
  return splice(text, start, end, indent + json);
}

function append(text: string, map: YAMLMap, key: string, json: string): string {
  const last = map.items.at(-1);
  if (!last) return splice(text, startOf(map) + 1, startOf(map) + 1, `${JSON.stringify(key)}: ${json}`);
  const isPlain = isScalar(last.key) && last.key.type === 'PLAIN' && /^[a-z]\w*$/i.test(key);
  const entry = `${isPlain ? key : JSON.stringify(key)}: ${json}`;
  const end = endOf(text, last);
  if (map.flow) return splice(text, end, end, `, ${entry}`);

  const lineEnd = end + text.slice(end).search(/\r?\n|$/);
  const column = startOf(last.key) - text.lastIndexOf('\n', startOf(last.key)) - 1;
  const newline = text.includes('\r\n') ? '\r\n' : '\n';
  return splice(text, lineEnd, lineEnd, newline + ' '.repeat(column) + entry);
}

function startOf(node: unknown): number {
  return isNode(node) ? node.range![0] : 0;
}

/** Just after its last character. The range of a block goes on through the comments and blank lines that follow. */
function endOf(text: string, node: unknown): number {
  if (isPair(node)) {
    const end = endOf(text, node.value);
    return end > startOf(node.value) ? end : text.indexOf(':', endOf(text, node.key)) + 1;
  }
  if (isCollection(node) && !node.flow) return endOf(text, node.items.at(-1));
  return isNode(node) ? text.slice(0, node.range![1]).trimEnd().length : 0;
}

function splice(text: string, start: number, end: number, insertion: string): string {
  return text.slice(0, start) + insertion + text.slice(end);
}

function nested(keys: Keys, json: string): string {
  return keys.reduceRight<string>((inner, key) => `{${JSON.stringify(key)}: ${inner}}`, json);
}

function spaced(json: string): string {
  return json.replaceAll(/("(?:[^"\\]|\\.)*")|([,:])\s*/g, (_, string?: string, mark?: string) => string ?? `${mark} `);
}

function contentOf(text: string): unknown {
  const document = parseDocument(text, { merge: true, uniqueKeys: false });
  return document.errors.length > 0 ? undefined : document.toJS({ maxAliasCount: -1 });
}

function withValue(content: unknown, [key, ...rest]: Keys, value: unknown): unknown {
  if (key === undefined) return value;
  if (Array.isArray(content)) return content.with(Number(key), withValue(content[Number(key)], rest, value));
  const map = (content ?? {}) as Record<string, unknown>;
  return { ...map, [key]: withValue(map[key], rest, value) };
}
