import type { Job } from '#contracts/job';
import type { FieldSource } from '#contracts/run';
import { messageOf } from '#platform/errors';
import type { Cell } from '#platform/rows/cell';
import type { ReplySchema } from '../mapping/output';
import { CallError } from './target';

export const MAX_REPLY_BYTES = 16 * 1024 * 1024;

/** The cells of a call's rows, one for each column. There is one row, unless the job has `batch`. */
export type Rows = readonly (readonly Cell[])[];

/** A reply or one of its results, as JSON values. */
export type Fields = Record<string, unknown>;

/** The part of a target that differs between gRPC and HTTP. Its errors and descriptions may still hold secrets. */
export interface Protocol<Request> {
  readonly mapping: FieldSource[];
  readonly warnings: string[];
  /** What one row gets of a reply. */
  readonly replies: ReplySchema;
  /** Whether a call that may have taken effect can be repeated. Default: no. */
  readonly idempotent?: boolean;
  /** @throws RowError if any of the rows is at fault. */
  build(rows: Rows): Request;
  describe(rows: Rows): string;
  /** @throws CallError */
  send(request: Request, idempotencyKey: string, handover?: AbortSignal): Promise<Answer>;
  close(): Promise<void>;
}

export interface Answer {
  code: string;
  /** The reply, which every row gets, or its results in the order of the rows. Undefined for an accepted error. */
  reply: Fields | Fields[] | undefined;
}

/** `byDefault` is what the method itself says. */
export function isIdempotent({ idempotent, atMostOnce }: Job, byDefault: boolean): boolean {
  return !atMostOnce && (idempotent ?? byDefault);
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
