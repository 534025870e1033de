import { isUtf8 } from 'node:buffer';
import type { ReplyHeaders } from '../../targets/answer';

/** A header that came several times is one text, with commas between. `name` is in lower case. */
export function headerText(headers: ReplyHeaders, name: string): string | undefined {
  const value = Object.hasOwn(headers, name) ? headers[name] : undefined;
  if (value === undefined) return undefined;
  // Headers arrive with a character for each byte. HTTP calls those Latin-1, but most servers write UTF-8.
  const bytes = Buffer.from([value].flat().join(', '), 'latin1');
  return bytes.toString(isUtf8(bytes) ? 'utf8' : 'latin1');
}

export function headerTexts(headers: ReplyHeaders): Record<string, string | undefined> {
  return Object.fromEntries(Object.keys(headers).map((name) => [name, headerText(headers, name)]));
}
