import { Status } from 'nice-grpc-common';
import type { Codes } from '../../targets/codes';
import type { CallErrorKind } from '../../targets/target';

const ERROR_NAMES = Object.keys(Status).filter((key) => /^[A-Z]/.test(key) && key !== 'OK');

export const GRPC_CODES: Codes = {
  isAnswer: (code) => ERROR_NAMES.includes(code),
  silences: [],
  hint: `a gRPC error code. They are: ${ERROR_NAMES.join(', ')}`,
};

const KINDS: Record<number, CallErrorKind> = {
  [Status.UNAVAILABLE]: 'unavailable',
  [Status.ABORTED]: 'unavailable',
  [Status.RESOURCE_EXHAUSTED]: 'throttled',
  [Status.CANCELLED]: 'unanswered',
  [Status.DEADLINE_EXCEEDED]: 'timeout',
  [Status.UNAUTHENTICATED]: 'unauthenticated',
  [Status.PERMISSION_DENIED]: 'forbidden',
  [Status.INTERNAL]: 'serverError',
  [Status.UNKNOWN]: 'serverError',
  [Status.DATA_LOSS]: 'serverError',
  [Status.UNIMPLEMENTED]: 'misconfigured',
};

export function kindOfStatus(code: number): CallErrorKind {
  return KINDS[code] ?? 'refused';
}
