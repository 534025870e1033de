import { ProcessResponse, type FailedCall } from '#contracts/batch_processor';
import { rowNumber, type EncodedRow, type UndecodedRow } from '#rows/block';

/** The rows of one call that failed, or one row that could not be sent. */
export interface Rejection extends FailedCall {
  rejects: EncodedRow[];
}

type Gathered = 'parts' | 'rowsInDoubt' | 'uncertainRows' | 'lateFailures' | 'samples' | 'log';
type Noted = 'refusalsInARow' | 'wait' | 'fault' | 'jobAtFault' | 'warning';

/** What has come back from calls since the last commit. */
export interface Checkpoint extends Pick<ProcessResponse, Gathered | Noted> {
  succeeded: UndecodedRow[];
  /** In the order they came. */
  failures: Rejection[];
}

export function emptyCheckpoint(): Checkpoint {
  return { ...ProcessResponse.create(), succeeded: [], failures: [] };
}

export function firstRowOf({ rejects }: Rejection): number {
  return rowNumber(rejects[0]!);
}

export function rowsOf({ rejects }: Rejection): number[] {
  return rejects.map(rowNumber);
}
