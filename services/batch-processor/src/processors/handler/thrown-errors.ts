import type { IncomingHttpHeaders } from 'node:http';
import { Status } from 'nice-grpc-common';
import type { Job } from '#contracts/job';
import { InvalidError } from '#platform/errors';
import { HTTP_CODES, statusError } from '../../network/http-errors';
import type { Codes } from '../../targets/codes';
import { CallError, type CallErrorKind } from '../../targets/target';
import { GRPC_CODES, kindOfStatus } from '../grpc/status-kinds';
import { type Attempt, RetryRequest } from './attempt';
import { describeThrown, sourceLine, withCauses } from './source-line';

export const CALL_CODES: Codes = {
  isAnswer: (code) => HTTP_CODES.isAnswer(code) || GRPC_CODES.isAnswer(code),
  silences: [],
  hint: `${HTTP_CODES.hint} or ${GRPC_CODES.hint}`,
};

const UNSENT = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(NET|HOST)UNREACH|UND_ERR_CONNECT_TIMEOUT)$/;
const LOST = /^(ECONNRESET|ECONNABORTED|EPIPE|UND_ERR_SOCKET)$/;
const TIMED_OUT = /^(E(SOCKET)?TIMEDOUT|UND_ERR_(HEADERS|BODY)_TIMEOUT)$/;
/** The kinds after which a built-in call is made again, or would be if it were idempotent. */
const RETRIED: CallErrorKind[] = ['unsent', 'unavailable', 'throttled', 'unanswered', 'timeout'];
/** The kinds after which the call itself may have taken effect, so that a step is no reason to repeat it. */
const UNCERTAIN: CallErrorKind[] = ['unanswered', 'timeout'];
const WAYS_TO_REPEAT =
  'The call may have taken effect. If it is safe to repeat, set idempotent: true, or catch the error and call ctx.retry. ctx.step alone does not repeat it.';
const WAYS_TO_RETRY =
  'A retry would run the handler again from its top. To allow that, set idempotent: true, ' +
  'make the call inside ctx.step, or call ctx.retry.';

/** The places where npm clients keep what they know of a failed call. */
interface Carrier {
  name?: unknown;
  code?: unknown;
  status?: unknown;
  statusCode?: unknown;
  headers?: object;
  response?: Carrier;
  $metadata?: { httpStatusCode?: unknown };
}

/** What it means for the row that an attempt has thrown this. */
export function errorOfAttempt(thrown: unknown, attempt: Attempt, job: Job, idempotent: boolean): CallError {
  if (thrown instanceof CallError) return thrown;
  if (thrown instanceof RetryRequest) return retryAsked(thrown, attempt, job);
  // Only a secret that is missing throws this, and no row can do without it.
  if (thrown instanceof InvalidError) return new CallError('misconfigured', 'HANDLER_ERROR', thrown.message);

  const [chain, message] = [withCauses(thrown), describeThrown(thrown)];
  const meaning = meaningOf(thrown);
  if (!meaning) return new CallError('refused', 'HANDLER_ERROR', message, 'never');

  const { kind, code, retryAfterMs } = meaning;
  if (idempotent) return new CallError(kind, code, message, retryAfterMs);
  const isUncertain = leavesDoubt(thrown, job);
  if (chain.some((each) => attempt.cameOutOfStep(each))) {
    return new CallError(kind, code, isUncertain ? `${message}. ${WAYS_TO_REPEAT}` : message, retryAfterMs);
  }
  if (kind === 'unauthenticated') {
    return new CallError('misconfigured', code, `The service refused the credentials: ${message}`);
  }
  if (!RETRIED.includes(kind) && !job.retry?.on.includes(code)) return new CallError(kind, code, message, 'never');
  return new CallError('unanswered', code, `${message}. ${isUncertain ? WAYS_TO_REPEAT : WAYS_TO_RETRY}`, 'never');
}

/** Whether the call that threw this may have taken effect, and `retry.on` does not ask to repeat it all the same. */
export function leavesDoubt(thrown: unknown, { retry, atMostOnce }: Job): boolean {
  const meaning = meaningOf(thrown);
  if (!meaning || !UNCERTAIN.includes(meaning.kind)) return false;
  return atMostOnce || !retry?.on.includes(meaning.code);
}

/** It waits as for throttling, which spends no attempts and so suits polling, unless the job limits them. */
function retryAsked(request: RetryRequest, { number }: Attempt, { retry }: Job): CallError {
  const message = `The handler asked for a retry${sourceLine(request)}`;
  if (!retry?.attempts || number < retry.attempts) return new CallError('throttled', 'RETRY', message, request.afterMs);
  return new CallError('refused', 'HANDLER_ERROR', `${message}, and retry.attempts is ${retry.attempts}.`, 'never');
}

type Meaning = Pick<CallError, 'kind' | 'code' | 'retryAfterMs'>;

function meaningOf(thrown: unknown): Meaning | undefined {
  const carriers = withCauses(thrown).map((each) => Object(each) as Carrier);
  return carriers.map((each) => httpStatus(each) ?? grpcStatus(each) ?? connectionFailure(each)).find(Boolean);
}

function httpStatus({ status, statusCode, headers, response, $metadata }: Carrier): Meaning | undefined {
  const found = [status, statusCode, response?.status, response?.statusCode, $metadata?.httpStatusCode].find(
    (each): each is number => typeof each === 'number' && each >= 400 && each <= 599,
  );
  if (!found) return undefined;
  return statusError({ status: found, headers: plainHeaders(response?.headers ?? headers ?? {}), body: undefined }, '');
}

function plainHeaders(headers: object): IncomingHttpHeaders {
  const entries = Symbol.iterator in Object(headers) ? [...(headers as Headers)] : Object.entries(headers);
  return Object.fromEntries(entries.map(([name, value]) => [name.toLowerCase(), String(value)]));
}

/** Exit codes and database errors are small numbers too, but they come with fields that gRPC's errors lack. */
function grpcStatus(error: Carrier): Meaning | undefined {
  const { code } = error;
  if (typeof code !== 'number' || code === 0 || !(code in Status)) return undefined;
  const isGrpc = 'details' in error || 'metadata' in error || Object.keys(error).join() === 'code';
  if (!isGrpc) return undefined;
  return { kind: kindOfStatus(code), code: Status[code]! };
}

function connectionFailure({ name, code }: Carrier): Meaning | undefined {
  if (UNSENT.test(String(code))) return { kind: 'unsent', code: 'UNAVAILABLE' };
  if (LOST.test(String(code))) return { kind: 'unanswered', code: 'UNAVAILABLE' };
  if (TIMED_OUT.test(String(code)) || name === 'TimeoutError') return { kind: 'timeout', code: 'DEADLINE_EXCEEDED' };
  return undefined;
}
