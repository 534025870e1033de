import { unescape } from 'node:querystring';
import { InvalidError } from '#platform/errors';
import { redactFromNowOn } from '#job/secrets/secrets';

/** A forward proxy, as plain data that can be handed to another thread. */
export interface Proxy {
  origin: string;
  /** `user:password`, if it asks for them. */
  login: string | undefined;
  /** The job key or the environment variable that names it. */
  namedBy: string;
}

/** @throws InvalidError, whose message leaves out the text, since that may hold a password. */
export function parseProxy(text: string, namedBy: string): Proxy {
  const url = URL.parse(text.includes('://') ? text : `http://${text.trim()}`);
  if (!url || !/^https?:$/.test(url.protocol) || url.pathname !== '/' || url.search || url.hash) {
    throw new InvalidError(
      `${namedBy} does not name an HTTP proxy. Write it as http://host:port, or as http://user:password@host:port ` +
        'with the password percent-encoded.',
    );
  }
  const password = unescape(url.password);
  redactFromNowOn([password]);
  return { origin: url.origin, login: url.username ? `${unescape(url.username)}:${password}` : undefined, namedBy };
}

export function loginHeader({ login }: Proxy): Record<string, string> {
  return login ? { 'proxy-authorization': `Basic ${Buffer.from(login).toString('base64')}` } : {};
}

export function describeProxy({ origin, namedBy }: Proxy): string {
  return `proxy ${origin} (from ${namedBy})`;
}
