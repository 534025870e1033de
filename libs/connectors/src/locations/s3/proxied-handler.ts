import type { ProxyAgent } from 'undici';
import { codeOf, messageOf } from '#platform/errors';
import { describeProxy, type Proxy } from '../../proxies/proxy';
import { proxyAgent } from '../../proxies/proxy-agent';
import { proxyForUrl } from '../../proxies/proxy-environment';

/** The parts that we use of a signed request, as the AWS library hands it over. */
interface SignedRequest {
  method: string;
  protocol: string;
  hostname: string;
  port?: number;
  /** Percent-encoded already, unlike the query. */
  path: string;
  query?: Record<string, string | string[] | null>;
  headers: Record<string, string>;
  body?: string | Uint8Array;
}

export type RequestHandler = {
  handle(request: SignedRequest, options?: object): Promise<{ response: unknown }>;
};

/** The AWS library ignores the proxy variables. This obeys them, and leaves every other request to `direct`. */
export function proxiedHandler(direct: RequestHandler, silenceMs: number): RequestHandler {
  const agents = new Map<string, Promise<ProxyAgent>>();
  return {
    async handle(request, options) {
      const { protocol, hostname, port } = request;
      const url = new URL(`${protocol}//${hostname}${port ? `:${port}` : ''}`);
      const proxy = proxyForUrl(url);
      if (!proxy) return direct.handle(request, options);
      if (!agents.has(proxy.namedBy)) agents.set(proxy.namedBy, proxyAgent(proxy));
      const agent = await agents.get(proxy.namedBy)!;
      // The library asks for leave to send a large body, which undici cannot do. That header is not signed.
      const headers = Object.fromEntries(Object.entries(request.headers).filter(([name]) => !/^expect$/i.test(name)));
      const { method, body } = request;
      const limits = { headersTimeout: silenceMs, bodyTimeout: silenceMs };
      const answer = await agent
        .request({ origin: url.origin, path: pathOf(request), method, headers, body, ...limits })
        .catch((error: unknown) => Promise.reject(naming(proxy, error)));
      return { response: { statusCode: answer.statusCode, headers: answer.headers, body: answer.body } };
    },
  };
}

function pathOf({ path, query = {} }: SignedRequest): string {
  const parameters = Object.entries(query).flatMap(([name, values]) =>
    [values].flat().map((value) => (value === null ? encoded(name) : `${encoded(name)}=${encoded(value)}`)),
  );
  return parameters.length > 0 ? `${path}?${parameters.join('&')}` : path;
}

/** As the signature has it. */
function encoded(text: string): string {
  return encodeURIComponent(text).replace(/[!'()*]/g, (it) => `%${it.charCodeAt(0).toString(16).toUpperCase()}`);
}

/** Keeps the code, which decides whether the request is tried again. */
function naming(proxy: Proxy, cause: unknown): Error {
  const error = new Error(`the request through the ${describeProxy(proxy)} failed: ${messageOf(cause)}`, { cause });
  // Only undici's message has the status with which a proxy has declined a tunnel.
  const cannotReach = /^Proxy response \(5\d\d\)/.test(messageOf(cause));
  return Object.assign(error, { code: cannotReach ? 'EHOSTUNREACH' : codeOf(cause) });
}
