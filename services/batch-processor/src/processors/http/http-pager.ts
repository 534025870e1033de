import { unescape } from 'node:querystring';
import type { HttpCall } from '#contracts/job';
import { InvalidError } from '#platform/errors';
import { exactJson, isJsonObject, parseExactJson } from '#rows/exact-json';
import { BadValue } from '../../mapping/bad-value';
import type { OutgoingRequest } from '../../network/http-client';
import type { Pager, RequestField } from '../../targets/pager';
import { valueAt } from '../../targets/reply-path';

type Field<Value = unknown> = RequestField<OutgoingRequest, Value>;

/** Puts a cursor or a page number into a request's query, its body or its GraphQL variables. */
export class HttpPager implements Pager<OutgoingRequest> {
  readonly url: Field<string> = {
    read: ({ origin, path }) => origin + path,
    write(request, url) {
      const { pathname, search } = new URL(url);
      return { ...request, path: pathname + search };
    },
  };

  constructor(
    private readonly call: HttpCall,
    private readonly hasBody: boolean,
  ) {}

  field(text: string, where: string): Field {
    const { query, url, graphql, encoding } = this.call;
    const [, part, name = text] = /^(query|body)\.(.+)$/.exec(text) ?? [];
    const isInQuery = Object.hasOwn(query, name) || new URLSearchParams(url.split('?')[1]).has(name);
    if (part === 'query' || (!part && (isInQuery || !this.hasBody))) return queryField(name);
    if (!this.hasBody) throw new InvalidError(`${where} is "${text}", but the requests have no body.`);
    if (encoding === 'FORM') return formField(name);
    return jsonField(graphql ? ['variables', ...name.replace(/^variables\./, '').split('.')] : name.split('.'));
  }
}

function queryField(name: string): Field {
  const split = (path: string): [string, string] => path.split(/\?(.*)/) as [string, string];
  return {
    read: ({ path }) => new URLSearchParams(split(path)[1]).get(name) ?? undefined,
    write(request, value) {
      const [path, query] = split(request.path);
      return { ...request, path: `${path}?${withPair(query, name, value)}` };
    },
  };
}

function formField(name: string): Field {
  return {
    read: ({ body }) => new URLSearchParams(body).get(name) ?? undefined,
    write: (request, value) => ({ ...request, body: withPair(request.body, name, value) }),
  };
}

function jsonField(path: string[]): Field {
  return {
    read: ({ body }) => valueAt(parseExactJson(body!), path) ?? undefined,
    write: (request, value) => ({ ...request, body: exactJson(withValue(parseExactJson(request.body!), path, value)) }),
  };
}

/** The other pairs keep their spelling, which a signature may cover. */
function withPair(pairs: string | undefined, name: string, value: unknown): string {
  const others = (pairs ?? '').split('&').filter((pair) => pair && unescape(pair.split('=')[0]!) !== name);
  const pair = new URLSearchParams([[name, typeof value === 'string' ? value : exactJson(value)]]);
  return [...others, pair.toString().replaceAll('+', '%20')].join('&');
}

function withValue(json: unknown, [key, ...rest]: string[], value: unknown): unknown {
  if (key === undefined) return value;
  if (!isJsonObject(json)) throw new BadValue(`reply.next: the body has no object that could hold "${key}".`);
  return { ...json, [key]: withValue(valueAt(json, [key]) ?? {}, rest, value) };
}
