import type { FieldSource } from '#contracts/run';
import type { Cell } from '#platform/rows/cell';
import type { ReplySchema } from '../mapping/output';

export const MAX_REPLY_BYTES = 16 * 1024 * 1024;

/** The part of a target that differs between gRPC and HTTP. Its errors and descriptions may still hold secrets. */
export interface Protocol<Request> {
  readonly mapping: FieldSource[];
  readonly warnings: string[];
  readonly replies: ReplySchema;
  /** @throws RowError */
  build(cells: readonly Cell[]): Request;
  describe(cells: readonly Cell[]): string;
  /** @throws CallError */
  send(request: Request, idempotencyKey: string, handover?: AbortSignal): Promise<Answer>;
  close(): Promise<void>;
}

export interface Answer {
  code: string;
  /** The reply's fields as JSON values. Undefined for an accepted error. */
  fields: Record<string, unknown> | undefined;
}
