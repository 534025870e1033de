import type { FailedCall, LateFailure, ResultPart } from '#contracts/batch_processor';
import type { CallSample, LogLine, Wait } from '#contracts/run';
import { rowNumber, type EncodedRow, type UndecodedRow } from '#rows/block';

/** The rows of one call that failed, or one row that could not be sent. */
export interface Rejection extends FailedCall {
  rejects: EncodedRow[];
}

/** What has come back from calls since the last commit. */
export interface Checkpoint {
  succeeded: UndecodedRow[];
  parts: ResultPart[];
  /** In the order they came. */
  failures: Rejection[];
  /** See `ProcessResponse` for these five. */
  refusalsInARow: number;
  rowsInDoubt: number[];
  uncertainRows: number[];
  lateFailures: LateFailure[];
  wait?: Wait;
  samples: CallSample[];
  log: LogLine[];
  fault: string;
  jobAtFault: boolean;
  warning: string;
}

export function emptyCheckpoint(): Checkpoint {
  return {
    succeeded: [],
    parts: [],
    failures: [],
    refusalsInARow: 0,
    rowsInDoubt: [],
    uncertainRows: [],
    lateFailures: [],
    samples: [],
    log: [],
    fault: '',
    jobAtFault: false,
    warning: '',
  };
}

export function firstRowOf({ rejects }: Rejection): number {
  return rowNumber(rejects[0]!);
}

export function rowsOf({ rejects }: Rejection): number[] {
  return rejects.map(rowNumber);
}
