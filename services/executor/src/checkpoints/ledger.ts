import type { ProcessRequest_Open, ProcessResponse } from '#contracts/batch_processor';
import type { EncodedRow } from '#platform/rows/block';

/**
 * The books of one attempt at a partition: which rows may be sent, and how their results get committed. Calls are
 * answered one by one in any order, and a script's rows in order and together with its state.
 */
export interface Ledger {
  /** What the processor must know in order to go on where the last attempt stopped. */
  readonly resume: Pick<ProcessRequest_Open, 'batch'>;
  /** Lets rows in as room comes free, in the groups that it yields. Ends early if the signal aborts. */
  admit(rows: EncodedRow[], signal: AbortSignal): AsyncIterable<EncodedRow[]>;
  /** Returns how many rows the response answers. */
  add(response: ProcessResponse): number;
  /** No more results will be added. */
  end(): void;
  /** Commits one checkpoint after another, and resolves after the last. */
  run(): Promise<void>;
}
