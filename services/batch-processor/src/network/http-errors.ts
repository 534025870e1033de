import { STATUS_CODES } from 'node:http';
import { messageOf } from '#platform/errors';
import type { Codes } from '../targets/codes';
import { lostBehindProxy } from '../targets/proxy-errors';
import { CallError, type CallErrorKind, OversizedError } from '../targets/target';
import type { Response } from './response';
import { quotaResetMs, retryAfterMs } from './throttling';

export const HTTP_CODES: Codes = {
  isAnswer: (code) => /^[3-5]\d\d$/.test(code),
  silences: ['UNAVAILABLE', 'DEADLINE_EXCEEDED'],
  hint: 'an HTTP status from 300 to 599',
};

const KINDS: Partial<Record<number, CallErrorKind>> = {
  401: 'unauthenticated',
  403: 'forbidden',
  408: 'unavailable',
  425: 'unavailable',
  429: 'throttled',
  502: 'unanswered',
  503: 'unavailable',
  504: 'timeout',
};

/** The statuses that are throttling when they say how long to wait. */
const MAY_THROTTLE = [403, 429, 503];

/** For a response that is no success. `text` is its body. */
export function statusError({ status, headers }: Response, text: string): CallError {
  const detail = text.trim();
  const title = STATUS_CODES[status] ?? `Status ${status}`;
  const message = detail ? `${title}: ${detail}` : title;
  if (status === 413) return new OversizedError('request', '413', message);
  if (status === 503 && lostBehindProxy(text)) return new CallError('unanswered', '503', message);

  const mayThrottle = MAY_THROTTLE.includes(status);
  const waitMs = retryAfterMs(headers) ?? (mayThrottle ? quotaResetMs(headers) : undefined);
  const usual = KINDS[status] ?? (status < 500 ? 'refused' : 'serverError');
  return new CallError(mayThrottle && waitMs !== undefined ? 'throttled' : usual, String(status), message, waitMs);
}

/** For a request that got no whole response. `sent` is whether it had been handed to a connection. */
export function connectionError(error: Error, origin: string, sent: boolean): CallError {
  // Opening a tunnel through a proxy fails with an error of ours.
  if (error instanceof CallError) return error;
  const { code = '', syscall } = error as NodeJS.ErrnoException;
  // A server that refuses the client's certificate says so in an alert, which may come after the request has left.
  if (
    sent
      ? /^ERR_SSL_.*ALERT_.*(CERT|UNKNOWN_CA|HANDSHAKE)/.test(code)
      : /CERT|^ERR_SSL_|^ERR_TLS_|^UNABLE_TO_/.test(code)
  ) {
    return new CallError('misconfigured', 'UNAVAILABLE', `TLS with ${origin} failed; see http.tls. ${error.message}`);
  }
  return sent && syscall !== 'write'
    ? new CallError('unanswered', 'UNAVAILABLE', `The connection to ${origin} was lost: ${messageOf(error)}`)
    : new CallError('unsent', 'UNAVAILABLE', `The connection to ${origin} failed: ${messageOf(error)}`);
}
