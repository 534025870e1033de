import { STATUS_CODES } from 'node:http';
import { messageOf } from '#platform/errors';
import type { Codes } from '../targets/codes';
import { CallError, type CallErrorKind, OversizedError } from '../targets/target';
import type { Response } from './exchange';

export const HTTP_CODES: Codes = {
  isAnswer: (code) => /^[3-5]\d\d$/.test(code),
  silences: ['UNAVAILABLE', 'DEADLINE_EXCEEDED'],
  hint: 'an HTTP status from 300 to 599',
};

const KINDS: Partial<Record<number, CallErrorKind>> = {
  401: 'unauthenticated',
  429: 'throttled',
  502: 'unavailable',
  503: 'unavailable',
  504: 'timeout',
};

/** For a response that is no success. `text` is its body. */
export function statusError({ status, headers }: Response, text: string): CallError {
  const retryAfter = retryAfterMs(headers['retry-after'], headers.date);
  const kind = status === 503 && retryAfter !== undefined ? 'throttled' : (KINDS[status] ?? 'refused');
  const isRedirect = status < 400 && headers.location;
  const detail = isRedirect ? `Redirects are not followed. This one leads to ${headers.location}` : text.trim();
  const title = STATUS_CODES[status] ?? `Status ${status}`;
  const message = detail ? `${title}: ${detail}` : title;
  return status === 413 ? new OversizedError('413', message) : new CallError(kind, String(status), message, retryAfter);
}

function retryAfterMs(header: unknown, sentAt: string | undefined): number | undefined {
  if (typeof header !== 'string') return undefined;
  if (/^\d+(\.\d+)?$/.test(header.trim())) return Math.ceil(Number(header) * 1000);
  // Date.parse would make a date of almost anything, "-1" included.
  const until = header.trim().endsWith('GMT') ? Date.parse(header) : NaN;
  // Measured on the service's own clock where it shows it, since ours may differ.
  return Number.isNaN(until) ? undefined : Math.max(0, until - (Date.parse(sentAt ?? '') || Date.now()));
}

/** For a request that got no whole response. */
export function connectionError(error: Error, origin: string): CallError {
  const code = 'code' in error ? String(error.code) : '';
  if (/CERT|^ERR_SSL_|^ERR_TLS_|^UNABLE_TO_/.test(code)) {
    return new CallError('misconfigured', 'UNAVAILABLE', `TLS with ${origin} failed; see http.tls. ${error.message}`);
  }
  return new CallError('unavailable', 'UNAVAILABLE', `The connection to ${origin} failed: ${messageOf(error)}`);
}
