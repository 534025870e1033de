import type { Binding, Convention } from '#contracts/batch_processor';
import type { Job } from '#contracts/job';
import type { Row } from '#platform/rows/block';
import type { Cell } from '#platform/rows/cell';
import type { TypedColumn } from '#platform/values/survey';

/** A job's service, bound to the input's columns. It makes single calls, and knows nothing of retries or limits. */
export interface Target {
  readonly shape: Shape;
  /** Makes one call of these rows, less those that cannot be sent. Only a job with `batch` may give it several. */
  prepare(rows: readonly Row[]): Prepared;
  close(): Promise<void>;
}

/** What a target is made from. Making one opens no connection, and throws InvalidError if the job does not fit. */
export interface TargetSpec {
  /** With defaults filled in, and TLS files replaced by their content. */
  job: Job;
  columns: string[];
  /** Empty unless the job calls gRPC. */
  descriptorSet: Uint8Array;
  /** By column name. Empty until the typed columns have been surveyed. */
  conventions: Record<string, Convention>;
}

export interface Shape extends Omit<Binding, 'descriptorSet' | 'conventions' | 'modules'> {
  /** The columns that become numbers or dates, and so need a convention. */
  typedColumns: TypedColumn[];
}

export interface Prepared {
  /** Undefined if no row is left. */
  call: Call | undefined;
  unfit: { row: Row; error: RowError }[];
}

/** A request, which can be sent any number of times. */
export interface Call {
  readonly rows: readonly Row[];
  /** The request as a person would read it, with credentials masked. */
  describe(): string;
  /**
   * Makes one attempt, within the job's timeout. Only a call that loses nothing by it gives up at a handover.
   * @throws CallError, or the reason of `handover`.
   */
  send(idempotencyKey: string, handover?: AbortSignal): Promise<Reply>;
  /** The reply that stands in for an error whose code the job accepts. */
  emptyReply(code: string): Reply;
}

export interface Reply {
  /** For each of the call's rows, its cells in the order of `outputFields`. */
  outputs: Cell[][];
  /** Whether a secret was hidden in them. */
  masked: boolean;
  describe(): string;
}

/** This row cannot be processed, whatever the state of the service. */
export class RowError extends Error {
  constructor(
    readonly code: 'BAD_ROW' | 'BAD_VALUE',
    message: string,
  ) {
    super(message);
  }
}

/** What a failed attempt says about who is at fault, whichever protocol it came from. */
export type CallErrorKind =
  /** The service answered, and refused this request. Also an oversized message or an unreadable reply. */
  | 'refused'
  /** The service is down or out of reach, or the connection was lost. */
  | 'unavailable'
  /** The service asks for fewer calls. */
  | 'throttled'
  /** No answer came in time. The call may have taken effect. */
  | 'timeout'
  /** The credentials were refused. The next attempt reads its secrets afresh. */
  | 'unauthenticated'
  /** No row can succeed and waiting will not help, as with a missing secret or results that do not match the rows. */
  | 'misconfigured';

/** One attempt failed. The message holds no secret. */
export class CallError extends Error {
  constructor(
    readonly kind: CallErrorKind,
    /** A gRPC status name or an HTTP status number, as `accept` and `retry.on` spell them. */
    readonly code: string,
    message: string,
    /** How long the service asked us to wait, or 'never' if this request must not be sent again. */
    readonly retryAfterMs?: number | 'never',
  ) {
    super(message);
  }
}

/** The request or its reply is too large, and would be so again. */
export class OversizedError extends CallError {
  constructor(code: string, message: string) {
    super('refused', code, message, 'never');
  }
}
