import type { Binding, Convention } from '#contracts/batch_processor';
import type { InputFile } from '#contracts/dataset';
import type { Job } from '#contracts/job';
import type { Soon } from '#platform/soon';
import type { Place, Row } from '#rows/block';
import type { Cell } from '#rows/cell';
import type { ResultNote } from '#rows/result';
import type { TypedColumn } from '#rows/values/survey';
import type { Answer } from './answer';

/** A job's service, bound to the input's columns. It makes single calls, and knows nothing of retries or limits. */
export interface Target {
  readonly shape: Shape;
  /** Whether a call that may have taken effect can be repeated. */
  readonly idempotent: boolean;
  /** Whether a row may lead to a host of its own, so that a failure to connect may be that row's fault. */
  readonly rowsChooseHost: boolean;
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
  /** Whether empty text in a cell is a blank, as in CSV, or a value, as in JSON. */
  emptyIsBlank?: boolean;
  /** The input's number of rows. Given only while the job is planned. */
  rowCount?: number;
}

export interface Shape extends Omit<
  Binding,
  'descriptorSet' | 'conventions' | 'emptyIsBlank' | 'modules' | 'nullSources'
> {
  /** The columns that become numbers or dates, and so need a convention. */
  typedColumns: TypedColumn[];
}

export interface Prepared {
  /** Undefined if no row is left. */
  call: Call | undefined;
  unfit: { row: Row; error: RowError }[];
}

/** An idempotency key. It is worked out when it is asked for, which many handlers never do. */
export interface Key {
  toString(): string;
}

/** A request, which can be sent any number of times. */
export interface Call {
  readonly rows: readonly Row[];
  /** The request as a person would read it, with credentials masked. */
  describe(): string;
  /**
   * Makes one attempt, within the job's timeout. Only a call that loses nothing by it gives up at a handover.
   * The rows of a stream go to `collect`, and are not in the reply.
   * @throws CallError, the reason of `handover`, or what `collect` throws.
   */
  send(idempotencyKey: Key, handover?: AbortSignal, partition?: PartitionServices, collect?: Collect): Soon<Reply>;
  /** Reads the credentials again. Returns whether they differ from those of the last attempt. @throws CallError */
  renewCredentials(): Promise<boolean>;
  /** The reply that stands in for an error whose code the job accepts. */
  emptyReply(code: string): Reply;
}

/** What a call that is under way may ask of its partition. */
export interface PartitionServices {
  /** Empty unless the input has several. */
  readonly files: InputFile[];
  /** Waits until the rate limit allows one more request. The call's first request has its permit already. */
  permit(): Promise<void>;
  /** Adds a line to the run's log. `text` is asked for only while the log has room. */
  log(row: Place | undefined, text: () => string): void;
}

/** The surroundings of one attempt. `rows` is the same array in every attempt at a call. */
export interface Sending {
  rows: readonly Row[];
  partition: PartitionServices;
}

/** Any number of rows, each with its cells in the order of `outputFields`. */
export type OutputRows = Cell[][];

/** Takes the next output rows of a stream, and resolves once there is room for more. */
export type Collect = (rows: OutputRows) => Promise<void>;

export interface Reply {
  /** For each of the call's rows, its output rows or why it is rejected. */
  outputs: (OutputRows | Rejection)[];
  /** For those of the rows that have no output rows, where there is something to say. */
  notes?: (ResultNote | undefined)[];
  /** Set if the row's list goes on. `id` tells this page from the row's others. */
  nextPage?: { call: Call; id: string };
  /** Set if `reply.retryIf` holds for some of the rows, and not for all. */
  throttling?: CallError;
  /** The number at `cost.of`. */
  cost?: number;
  /** Whether a secret was hidden in the outputs. */
  masked: boolean;
  /** Whether the replies so far have more keys than the output may have columns. */
  tooManyKeys?: boolean;
  describe(): string;
}

/** Why a row has not succeeded, although the service called its reply a success. */
export interface Rejection {
  by: 'service' | 'rejectIf' | 'retryIf' | 'broken expression';
  message: string;
  /** Follows the message, however short that is cut. */
  advice?: string;
  /** Set unless the reply shows that the service did not act on the row. */
  mayHaveTakenEffect?: true;
}

export function isRejection(output: OutputRows | Rejection): output is Rejection {
  return !Array.isArray(output);
}

export function isRetried(output: OutputRows | Rejection): boolean {
  return isRejection(output) && output.by === 'retryIf';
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

/** What a failed attempt means, whichever protocol it came from. */
export type CallErrorKind =
  // The call did not take effect.
  /** There was no connection, or the request never left it. */
  | 'unsent'
  /** The service says that it cannot take the call now. */
  | 'unavailable'
  /** The service asks for fewer calls. */
  | 'throttled'

  // The call may have taken effect.
  /** No answer came in time. */
  | 'timeout'
  /** The request was sent, and then the connection, the stream or a proxy's link to the service broke. */
  | 'unanswered'

  // The call was answered.
  /** The service refused this request, and did not act on it. */
  | 'refused'
  /** The credentials are not accepted. */
  | 'unauthenticated'
  /** The credentials do not allow this request, or perhaps any. */
  | 'forbidden'
  /** The service failed, perhaps after it had acted. */
  | 'serverError'
  /** The service acted, and its reply cannot be used. */
  | 'unreadable'

  /** No row can succeed and waiting will not help, as with a missing secret or results that do not match the rows. */
  | 'misconfigured';

/** One attempt failed. The message holds no secret. */
export class CallError extends Error {
  /** What came with a refusal, in a job with `cost`. A protocol sets it, and a target turns it into `cost`. */
  declare answer?: Answer;
  declare cost?: number;
  /** Set where a call does several things, so that some may have taken effect whatever its `kind` says. */
  declare mayBePartlyDone?: boolean;
  /** Set if it came after part of a row's list, so that accepting it would pass that part off as the whole. */
  declare cutsListShort?: boolean;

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
  constructor(part: 'request' | 'reply', code: string, message: string) {
    super(part === 'request' ? 'refused' : 'unreadable', code, message, 'never');
  }
}
