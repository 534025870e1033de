import type { Layout_ColumnType } from '#contracts/dataset';
import type { Job } from '#contracts/job';
import type { FieldSource } from '#contracts/run';
import { messageOf } from '#platform/errors';
import type { Soon } from '#platform/soon';
import { MASK } from '#job/jobs/credentials';
import type { Cell } from '#rows/cell';
import type { Pager } from './pager';
import type { ReplyPath } from './reply-path';
import type { Answer, Fields } from './answer';
import { CallError, type Key, type Rejection, type Sending } from './target';

export const MAX_REPLY_BYTES = 16 * 1024 * 1024;

/** How a description shows the token of a job with `auth`. */
export const TOKEN_SHOWN = `[authorization: Bearer ${MASK}]`;

/** The cells of a call's rows, one for each column. There is one row, unless the job has `batch`. */
export type Rows = readonly (readonly Cell[])[];

/** The part of a target that differs between gRPC and HTTP. Its errors and descriptions may still hold secrets. */
export interface Protocol<Request> {
  readonly mapping: FieldSource[];
  readonly warnings: string[];
  readonly replies: ReplyFormat;
  /** Whether a call that may have taken effect can be repeated. Default: no. */
  readonly idempotent?: boolean;
  /** Whether a row may lead to a host of its own, by a column or a redirect. Default: no. */
  readonly rowsChooseHost?: boolean;
  /** Left out if calls cannot have pages. */
  readonly pager?: Pager<Request>;
  /** @throws RowError if any of the rows is at fault. */
  build(rows: Rows): Request;
  describe(rows: Rows): string;
  /** `token` is a bearer token, if the job has `auth`. @throws CallError */
  send(request: Request, idempotencyKey: Key, handover?: AbortSignal, token?: string, sending?: Sending): Soon<Answer>;
  close(): Promise<void>;
}

/** What one row gets of an answer: all of the reply, or the result at this place in its list. */
export interface Share {
  fields: Fields;
  place?: number;
}

/** What is known of replies before there is one. */
export interface ReplySchema {
  /** The top-level fields. Undefined where only the replies themselves can tell. */
  fields: readonly string[] | undefined;
  /** The path as replies spell it, or undefined if no reply can have it. */
  resolve(path: ReplyPath): ReplyPath | undefined;
  columnAt?(path: ReplyPath): ReplyColumn;
}

/** What a schema says of an output column that a reply's field fills. */
export interface ReplyColumn {
  /** Undefined for text, and where the schema does not say. */
  type?: Layout_ColumnType;
  /** The name that an enum has for a field that was not set. */
  unsetName?: string;
}

export interface ItemSchema extends ReplySchema {
  fieldsOf: (item: unknown) => Fields;
}

/** The schema of what one row gets of a reply, and the ways in which the protocol's replies say that they failed. */
export interface ReplyFormat extends ReplySchema {
  /** The schema of the reply around a batch's results, where it is another. */
  envelope?: ReplySchema;
  /** Set if a batch's results are in the order of its rows, whatever `index` they have. */
  keepsOrder?: boolean;
  /** The schema of the items of a list. Undefined where only the replies themselves can tell. */
  itemsAt?(path: ReplyPath): ItemSchema | 'no list' | undefined;
  /** A failure by the protocol's own rules, which stands whatever the job's `reply.rejectIf` says. */
  statedFailure?(answer: Answer, share: Share): Rejection | undefined;
  /** The words of what looks like a failure. */
  guessedFailure?(share: Share): string | undefined;
}

/** For a call that was served, and so must not be made again. */
export function unreadableReply(code: string, cause: unknown): CallError {
  return new CallError(
    'unreadable',
    code,
    `The call succeeded, but its reply cannot be read: ${messageOf(cause)}`,
    'never',
  );
}

/** `byDefault` is what the method itself says. */
export function isIdempotent({ idempotent, atMostOnce }: Job, byDefault: boolean): boolean {
  return !atMostOnce && (idempotent ?? byDefault);
}
