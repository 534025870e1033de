import type { FailedCall_Kind } from '#contracts/batch_processor';
import type { Failure } from '#rows/reject';
import type { CallError, CallErrorKind, Reply } from '../targets/target';

export type Outcome =
  | { kind: 'succeeded'; reply: Reply }
  | { kind: 'rejected'; failure: CallFailure }
  /** It may have taken effect, and must not be repeated. Whether its rows or the service are at fault is not yet known. */
  | { kind: 'inDoubt'; failure: CallFailure }
  /** It has spent its attempts, and nothing has been served since it began. Other rows must show whose fault that is. */
  | { kind: 'stuck' }
  /** The service is at fault. The rows stay unprocessed, and the run cannot go on. */
  | { kind: 'fault'; message: string }
  /** The partition halted before the call had an answer. */
  | { kind: 'abandoned' };

/** Why rows are rejected, with what the executor must know in order to account for them. */
export interface CallFailure extends Failure {
  kind: FailedCall_Kind;
  mayHaveTakenEffect: boolean;
}

const UNCERTAIN: CallErrorKind[] = ['timeout', 'unanswered', 'serverError', 'unreadable'];
/** A service may have stored the key of a call that it answered so. */
const CONFLICT_OR_SERVER_ERROR = /^(409|ALREADY_EXISTS|ABORTED|5\d\d)$/;

export function mayHaveTakenEffect(error: CallError): boolean {
  if (error.mayBePartlyDone) return true;
  return UNCERTAIN.includes(error.kind) || CONFLICT_OR_SERVER_ERROR.test(error.code) || wasServedInVain(error);
}

/** Whether the service acted, and what it replied shows that the job is wrong. */
export function wasServedInVain({ kind, code }: CallError): boolean {
  return kind === 'misconfigured' && /^(2\d\d|OK)$/.test(code);
}

/** The code and the words with which an error rejects rows. */
export function rejectionFor({ kind, code, message }: CallError): Failure {
  if (kind !== 'unanswered') return { code, message };
  return { code: 'IN_DOUBT', message: code === 'UNAVAILABLE' ? message : `${code} ${message}` };
}

export function hasNextPage(outcome: Outcome): outcome is Outcome & { reply: Required<Reply> } {
  return outcome.kind === 'succeeded' && outcome.reply.nextPage !== undefined;
}
