import { type StatusObject, status } from '@grpc/grpc-js';
import type { Codes } from '../targets/codes';
import { CallError, OversizedError } from '../targets/target';

const ERROR_NAMES = Object.keys(status).filter((key) => /^[A-Z]/.test(key) && key !== 'OK');

export const GRPC_CODES: Codes = {
  isAnswer: (code) => ERROR_NAMES.includes(code),
  silences: [],
  hint: `a gRPC error code. They are: ${ERROR_NAMES.join(', ')}`,
};

/** What we know of an attempt, besides its status. */
export interface Attempt {
  address: string;
  timeoutMs: number;
  pastDeadline: boolean;
  connected: boolean;
}

// gRPC gives these no code of their own, so its implementations' wording is all there is to go by.
const OVERSIZED = /larger than max|exceeds (the )?max(imum)? .*size|message (is )?too large/i;
const NEVER_SENT = /waiting for (name resolution|metadata filters|LB pick)/i;
const CONNECTION_BROKE = /^Received RST_STREAM .*internal client error|^Write error/;
const BAD_CERTIFICATE = /^No connection established.*(certificate|altnames)/is;

export function grpcCallError(error: StatusObject, attempt: Attempt): CallError {
  const { code, details } = error;
  const name = status[code] ?? 'UNKNOWN';
  const message = details || `The service answered ${name}.`;
  const pushback = pushbackOf(error);

  // A server that sees the deadline pass may cancel the call just before we do.
  if (code === status.DEADLINE_EXCEEDED || (code === status.CANCELLED && attempt.pastDeadline)) {
    return deadlineError(message, attempt);
  }
  switch (code) {
    case status.UNAVAILABLE:
      if (!attempt.connected && BAD_CERTIFICATE.test(details)) {
        return new CallError('misconfigured', name, `TLS with ${attempt.address} failed; see grpc.tls. ${details}`);
      }
      return new CallError(typeof pushback === 'number' ? 'throttled' : 'unavailable', name, message, pushback);
    case status.CANCELLED:
      return new CallError('unavailable', name, message, pushback);
    case status.RESOURCE_EXHAUSTED:
      if (OVERSIZED.test(details)) return new OversizedError(name, message);
      return new CallError('throttled', name, message, pushback);
    case status.UNAUTHENTICATED:
      return new CallError('unauthenticated', name, message);
    case status.UNIMPLEMENTED:
      return new CallError('misconfigured', name, message);
    default:
      if (code === status.INTERNAL && CONNECTION_BROKE.test(details)) {
        return new CallError('unavailable', 'UNAVAILABLE', message);
      }
      return new CallError('refused', name, message, pushback);
  }
}

function deadlineError(details: string, { address, timeoutMs, pastDeadline, connected }: Attempt): CallError {
  if (!connected && NEVER_SENT.test(details)) {
    return new CallError('unavailable', 'UNAVAILABLE', `No connection to ${address} within ${timeoutMs} ms.`);
  }
  return new CallError('timeout', 'DEADLINE_EXCEEDED', pastDeadline ? `No answer within ${timeoutMs} ms.` : details);
}

function pushbackOf(error: StatusObject): number | 'never' | undefined {
  const [value] = error.metadata.get('grpc-retry-pushback-ms');
  if (value === undefined) return undefined;
  // By gRPC's retry design, a negative or unreadable value asks for no retry.
  return /^\d+$/.test(String(value)) ? Number(value) : 'never';
}
