import { Document, parseDocument, visit } from 'yaml';
import { shellWords } from './shell-words';

export class CurlError extends Error {}

const SHORT_NAMES: Record<string, string> = {
  X: 'request',
  H: 'header',
  d: 'data',
  u: 'user',
  b: 'cookie',
  A: 'user-agent',
  e: 'referer',
  x: 'proxy',
  G: 'get',
  I: 'head',
  o: 'output',
  w: 'write-out',
  m: 'max-time',
  L: 'location',
  g: 'globoff',
  s: 'silent',
  S: 'show-error',
  v: 'verbose',
  i: 'include',
  f: 'fail',
  N: 'no-buffer',
};
const DATA = ['data', 'data-raw', 'data-binary', 'data-ascii', 'data-urlencode', 'json'];
const AS_HEADERS = ['cookie', 'user-agent', 'referer'];
/** These change nothing in the request. */
const IGNORED_WITH_VALUES = ['output', 'write-out', 'max-time', 'connect-timeout', 'retry'];
const IGNORED_SWITCHES =
  'location globoff silent show-error verbose include fail fail-with-body no-buffer compressed http1.1 http2'.split(
    ' ',
  );
const OF_THE_REQUEST = ['url', 'request', 'header', 'user', 'oauth2-bearer', 'proxy'];
const WITH_VALUES = new Set([...OF_THE_REQUEST, ...DATA, ...AS_HEADERS, ...IGNORED_WITH_VALUES]);
const SWITCHES = new Set(['get', 'head', ...IGNORED_SWITCHES]);
/** They describe one request's bytes, and rowcall sets them for each row. */
const PER_REQUEST_HEADERS = /^(content-length|accept-encoding|connection|host|idempotency-key)$/i;
const GRAPHQL = /^\s*(\{\s*\w+\s*[({]|(query|mutation)\b[^]*\{)/;

type Option = [name: string, value: string];

export function isCurl(text: string): boolean {
  return /^\s*(\$\s+)?curl(\.exe)?\s/.test(text);
}

/**
 * The `http` of a job that sends what a curl command does, as YAML. {name} stays a placeholder, and $NAME becomes a
 * secret.
 *
 * @throws CurlError for an option that cannot be honoured, since leaving it out would send something else.
 */
export function parseCurl(command: string): string {
  const words = shellWords(command.replace(/^\s*\$\s+/, ''), (name) => `{secret:${name}}`);
  if (!words) throw new CurlError('The curl command has a quote that is never closed.');
  const options = optionsOf(words.slice(1));
  const values = (name: string) => options.filter(([each]) => each === name).map(([, value]) => value);
  const has = (name: string) => values(name).length > 0;

  const [url, another] = values('url');
  if (!url) throw new CurlError('The curl command has no URL.');
  if (another) throw new CurlError(`The curl command has more than one URL: ${url} and ${another}.`);
  const data = options.filter(([name]) => DATA.includes(name));
  const file = data.find(([name, value]) => name !== 'data-raw' && value.startsWith('@'));
  if (file) throw new CurlError(`The curl command reads its body from ${file[1]}. Put the body itself there.`);

  const headers = headersOf(options);
  const payload = data.length > 0 && (has('get') ? { query: formOf(data) } : bodyOf(data, headers));
  const http = {
    url: template(url.includes('://') ? url : `http://${url}`),
    method: values('request').at(-1) ?? (has('head') ? 'HEAD' : payload && !has('get') ? 'POST' : 'GET'),
    headers: headers.size > 0 ? Object.fromEntries(headers) : undefined,
    proxy: values('proxy').at(-1),
    ...payload,
  };
  return new Document(http).toString({ lineWidth: 0 });
}

function optionsOf(words: string[]): Option[] {
  const options: Option[] = [];
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    if (!word.startsWith('-')) {
      options.push(['url', word]);
      continue;
    }
    // What follows a short option's letter is its value, or more options.
    const isLong = word.startsWith('--');
    const [written, rest] = isLong ? [word, ''] : [word.slice(0, 2), word.slice(2)];
    const name = isLong ? word.slice(2) : (SHORT_NAMES[word[1]!] ?? '');
    if (WITH_VALUES.has(name)) options.push([name, rest || (words.shift() ?? '')]);
    else if (SWITCHES.has(name)) {
      options.push([name, '']);
      if (rest) words.unshift(`-${rest}`);
    } else throw new CurlError(`curl's ${written} has no counterpart here. Take it out, and paste the command again.`);
  }
  return options;
}

function headersOf(options: Option[]): Map<string, string> {
  const headers = options.flatMap(([name, value]): Option[] => {
    if (AS_HEADERS.includes(name)) return [[name, value]];
    if (name === 'oauth2-bearer') return [['authorization', `Bearer ${value}`]];
    if (name === 'user') return [['authorization', basic(value)]];
    const [header = '', content = ''] = value.split(/:(.*)/s).map((part) => part.trim());
    return name === 'header' && content && !PER_REQUEST_HEADERS.test(header) ? [[header.toLowerCase(), content]] : [];
  });
  return new Map(headers.map(([name, value]) => [name, template(value)]));
}

function basic(login: string): string {
  if (login.includes('{secret:'))
    throw new CurlError(
      "curl's -u has a variable. Use -H 'Authorization: Basic {secret:NAME}' with the encoded login.",
    );
  return `Basic ${btoa(String.fromCharCode(...new TextEncoder().encode(login.includes(':') ? login : `${login}:`)))}`;
}

/** Takes the content type out of `headers` where the encoding implies it. */
function bodyOf(data: Option[], headers: Map<string, string>): object {
  const text = data.map(([, value]) => value).join('');
  const type = headers.get('content-type') ?? '';
  if (/^application\/(json|x-www-form-urlencoded)\b/i.test(type)) headers.delete('content-type');
  if (type.includes('urlencoded') || (!type && !/^\s*(\[|\{\s*["}])/.test(text)))
    return { encoding: 'FORM', body: formOf(data) };
  if (type && !type.includes('json')) throw new CurlError(`A body can be JSON or a form, and this one is ${type}.`);

  const { query, variables, ...others } = parseJson(text);
  // Read as YAML, a long whole number keeps its digits.
  const body = parseDocument(text, { intAsBigInt: true });
  visit(body, {
    Collection: (_, collection) => void (collection.flow = false),
    Scalar(place, scalar) {
      if (place === 'key') scalar.type = 'PLAIN';
      else if (typeof scalar.value === 'string') scalar.value = template(scalar.value);
    },
  });
  const isGraphql = GRAPHQL.test(String(query)) && Object.keys(others).every((key) => key === 'operationName');
  return isGraphql
    ? { graphql: { query, variables: variables ? body.get('variables') : undefined } }
    : { body: body.contents };
}

function parseJson(text: string): Record<string, unknown> {
  try {
    return Object(JSON.parse(text));
  } catch (cause) {
    throw new CurlError(`The curl command's body is not JSON: ${(cause as Error).message}`, { cause });
  }
}

function formOf(data: Option[]): Record<string, string> {
  const pairs = data.flatMap(([name, value]) =>
    name === 'data-urlencode' ? [value.split(/=(.*)/s)] : [...new URLSearchParams(value)],
  );
  const twice = pairs.find(([key], index) => pairs.findIndex(([other]) => other === key) < index);
  if (twice) throw new CurlError(`The curl command gives ${twice[0]} twice. Paste it with one, and make that a list.`);
  return Object.fromEntries(pairs.map(([key, value = '']) => [key, template(value)]));
}

/** Doubles each brace that a template would misread, and leaves {name} and {secret:NAME}. */
function template(text: string): string {
  let open = 0;
  return text.replaceAll(/\{(?:secret:)?[\p{L}_](?:[\p{L}\w -]*[\p{L}\w])?\}|[{}]/gu, (found) => {
    if (found.length > 1 || (found === '}' && open === 0)) return found;
    open += found === '{' ? 1 : -1;
    return found + found;
  });
}
