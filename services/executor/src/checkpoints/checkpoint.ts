import type { FailedCall } from '#contracts/batch_processor';
import type { CallSample } from '#contracts/run';
import type { EncodedRow } from '#platform/rows/block';

/** The rows of one call that failed, or one row that could not be sent. */
export interface Rejection extends FailedCall {
  rejects: EncodedRow[];
}

/** What has come back from calls since the last commit. */
export interface Checkpoint {
  succeeded: EncodedRow[];
  /** In the order they came. */
  failures: Rejection[];
  /** See `ProcessResponse`. */
  refusalsInARow: number;
  samples: CallSample[];
  fault: string;
  warning: string;
}
