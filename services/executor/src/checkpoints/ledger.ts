import type { ProcessRequest_Open, ProcessResponse } from '#contracts/batch_processor';

export interface Admitted {
  block: Buffer;
  rows: number;
  /** See `ProcessRequest`. */
  keySeeds?: Record<number, string>;
}

/**
 * The books of one attempt at a partition: which rows may be sent, and how their results get committed. Calls are
 * answered one by one in any order, and a script's rows in order and together with its state.
 */
export interface Ledger {
  /** What the processor must know in order to go on where the last attempt stopped. */
  readonly resume: Pick<ProcessRequest_Open, 'batch'>;
  /** How many more rows may fail before no further call starts. */
  readonly failuresAllowed?: number;
  /** Lets the rows that have no result in, as room comes free. Ends early if the signal aborts. */
  admit(signal: AbortSignal): AsyncIterable<Admitted>;
  /** Returns how many rows the response answers. */
  add(response: ProcessResponse): number;
  /** No more results will be added. */
  end(): void;
  /** Commits one checkpoint after another, and resolves after the last. */
  run(): Promise<void>;
}
