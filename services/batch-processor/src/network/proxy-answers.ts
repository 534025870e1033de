import { STATUS_CODES } from 'node:http';
import type { Response } from './response';
import { CallError } from '../targets/target';
import { describeProxy, type Proxy } from '#connectors/proxies/proxy';

/** For a status with which a proxy declines to connect to `origin`. No request has gone there. */
export function declinedBy(proxy: Proxy, status: number, origin: string): CallError {
  const [who, answer] = [`The ${describeProxy(proxy)}`, `${status} ${STATUS_CODES[status] ?? ''}`.trim()];
  if (status === 407 || status === 401) {
    const problem = proxy.login ? 'refuses the user and password' : 'wants a user and password in its URL';
    return new CallError('unauthenticated', '407', `${who} ${problem}: ${answer}.`);
  }
  const isFinal = status < 500 && status !== 408 && status !== 429;
  return isFinal
    ? new CallError('misconfigured', 'UNAVAILABLE', `${who} does not allow calls to ${origin}: ${answer}.`)
    : new CallError('unsent', 'UNAVAILABLE', `${who} cannot reach ${origin}: ${answer}.`);
}

/**
 * Plain HTTP goes through no tunnel, so the proxy's own errors come as if they were the service's. This picks out those
 * that the proxy has marked as its own, which must not be blamed on a row.
 */
export function proxysOwnError(proxy: Proxy, { status, headers }: Response, origin: string): CallError | undefined {
  if (status < 400) return undefined;
  // Tinyproxy adds Via to what it passes on. Its 503 means that the service hung up on the request.
  const isTinyproxy = String(headers.server).startsWith('tinyproxy') && !headers.via;
  if (isTinyproxy && status === 503) {
    return new CallError('unanswered', 'UNAVAILABLE', `The ${describeProxy(proxy)} lost its connection to ${origin}.`);
  }
  const isSquid = /^ERR_(CONNECT_FAIL|DNS_FAIL|ACCESS_DENIED)/.test(String(headers['x-squid-error']));
  return status === 407 || isTinyproxy || isSquid ? declinedBy(proxy, status, origin) : undefined;
}
