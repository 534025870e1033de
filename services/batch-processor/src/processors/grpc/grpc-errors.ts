import { type StatusObject, status } from '@grpc/grpc-js';
import { grpcRoute } from './proxy-route';
import { lostBehindProxy } from '../../targets/proxy-errors';
import { CallError, OversizedError } from '../../targets/target';
import { connectionFailure } from './channel';
import { detailsOf, retryDelayMs, withDetails } from './error-details';
import { kindOfStatus } from './status-kinds';
import type { FailedCall } from './unary-call';

/** What we know of an attempt, besides its status. */
export interface Attempt {
  address: string;
  timeoutMs: number;
}

// gRPC gives these no code of their own, so its implementations' wording is all there is to go by.
const OVERSIZED = /larger than max|exceeds (the )?max(imum)? .*size|message (is )?too large/i;
const BAD_CERTIFICATE = /^(round_robin: )?No connection established.*(certificate|altnames)/is;
const NOT_TAKEN = /^(Stream refused by server|Write (error: write ECANCELED|failed))/;
const RESET_BY_SERVER = /^(Call cancelled|Bandwidth exhausted|Received RST_STREAM(?!.*internal client error))/;
const CONNECTION_LOST = /^(Connection dropped|Write error|Received RST_STREAM|(read|write) E[A-Z]+$)/;
const BAD_GATEWAY = /^Received HTTP status code 50[24]/;

export function grpcCallError(error: FailedCall, attempt: Attempt): CallError {
  const { code, details, metadata } = error;
  // A status that grpc-js makes up itself has no metadata.
  const mayBeLocal = Object.keys(metadata.getMap()).length === 0;
  const broken = mayBeLocal && transportError(error, attempt);
  if (broken) return broken;
  // A server that sees the deadline pass may cancel the call just before we do.
  if (code === status.DEADLINE_EXCEEDED || (code === status.CANCELLED && error.late)) {
    return timeoutError(error, attempt);
  }

  const name = status[code] ?? 'UNKNOWN';
  const message = withDetails(details || `The service answered ${name}.`, detailsOf(metadata));
  if (code === status.RESOURCE_EXHAUSTED && OVERSIZED.test(details)) {
    return new OversizedError(mayBeLocal ? 'reply' : 'request', name, message);
  }
  if (BAD_GATEWAY.test(details) || lostBehindProxy(details)) return new CallError('unanswered', name, message);
  const kind = kindOfStatus(code);
  if (kind === 'unauthenticated' || kind === 'misconfigured') return new CallError(kind, name, message);
  const [pushback, retryInfo] = [pushbackOf(error), retryDelayMs(metadata)];
  const asksForWait = retryInfo !== undefined || (kind === 'unavailable' && typeof pushback === 'number');
  return new CallError(asksForWait ? 'throttled' : kind, name, message, pushback ?? retryInfo);
}

/** Undefined if the status is not about the connection or the stream. */
function transportError(error: FailedCall, attempt: Attempt): CallError | undefined {
  const { code, details, sent, late } = error;
  const { address, timeoutMs } = attempt;
  if (BAD_CERTIFICATE.test(details)) {
    const message = `TLS with ${address} failed; see grpc.tls. ${connectionFailure(details)}`;
    return new CallError('misconfigured', 'UNAVAILABLE', message);
  }
  if (sent && RESET_BY_SERVER.test(details)) {
    const name = code === status.CANCELLED ? 'CANCELLED' : 'UNAVAILABLE';
    return late ? timeoutError(error, attempt) : new CallError('unanswered', name, details);
  }
  const via = sent ? '' : grpcRoute(address).via;
  // grpc-js gives no cause when it gets no tunnel from a proxy.
  if (via) return new CallError('unsent', 'UNAVAILABLE', `No connection to ${address}${via}.`);
  if (!sent && code === status.DEADLINE_EXCEEDED) {
    return new CallError('unsent', 'UNAVAILABLE', `No connection to ${address} within ${timeoutMs} ms.`);
  }
  if (!sent || NOT_TAKEN.test(details)) {
    return new CallError('unsent', 'UNAVAILABLE', `The call did not reach ${address}: ${connectionFailure(details)}`);
  }
  if (!CONNECTION_LOST.test(details)) return undefined;
  return new CallError('unanswered', 'UNAVAILABLE', `The connection to ${address} was lost: ${details}`);
}

function timeoutError({ details, late }: FailedCall, { timeoutMs }: Attempt): CallError {
  const message = late ? `No answer within ${timeoutMs} ms.` : details;
  return new CallError('timeout', 'DEADLINE_EXCEEDED', message || 'The service answered DEADLINE_EXCEEDED.');
}

function pushbackOf(error: StatusObject): number | 'never' | undefined {
  const [value] = error.metadata.get('grpc-retry-pushback-ms');
  if (value === undefined) return undefined;
  // By gRPC's retry design, a negative or unreadable value asks for no retry.
  return /^\d+$/.test(String(value)) ? Number(value) : 'never';
}
