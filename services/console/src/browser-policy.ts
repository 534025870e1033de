import { Status } from 'nice-grpc';
import type { IncomingMessage } from 'node:http';
import { Refusal } from '#platform/errors';

const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self' data:",
  "connect-src 'self'",
  "form-action 'self'",
  "base-uri 'none'",
  "frame-ancestors 'none'",
  // With no policy allowed, the browser refuses to turn any string into markup.
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
];

export const SECURITY_HEADERS = new Map([
  ['content-security-policy', CONTENT_SECURITY_POLICY.join('; ')],
  ['cross-origin-opener-policy', 'same-origin'],
  ['cross-origin-resource-policy', 'same-origin'],
  ['referrer-policy', 'same-origin'],
  ['x-content-type-options', 'nosniff'],
  ['cache-control', 'no-store'],
]);

const LOOPBACK = /^(localhost|127(\.\d{1,3}){3}|\[::1])(:\d+)?$/i;

/** A site can point its own name at 127.0.0.1. It would then share an origin with a server that asks for no password. */
export function requireLoopbackHost({ headers: { host = '' } }: IncomingMessage): void {
  if (!LOOPBACK.test(host))
    throw new Refusal(Status.PERMISSION_DENIED, 'This console answers only to localhost and loopback addresses.');
}

/** A request with neither header is not from a browser, and so not from another site's page. */
export function requireSameOrigin({ headers: { host, origin, 'sec-fetch-site': site } }: IncomingMessage): void {
  // The browser's own verdict comes first, because a proxy may have rewritten the host.
  const same = site ? site === 'same-origin' : origin === undefined || URL.parse(origin)?.host === host;
  if (!same) throw new Refusal(Status.PERMISSION_DENIED, 'This request came from a page that is not the console.');
}
