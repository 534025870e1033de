import type { BatchBorders, ProcessRequest_Open, ProcessResponse } from '#contracts/batch_processor';
import type { RowRange } from '../datasets/row-set';
import type { FullPlan } from '../executions/executions';
import type { Claim, Commit } from './claims';
import type { Pace } from './window';

/** What differs, for the executor, between making calls and running a script. */
export interface Work {
  /** Whether a partition that is halted waits for the rows in flight, so that none of them is repeated. */
  readonly finishesRowsInFlight: boolean;
  /** Settles whatever a crash left of the attempt before, and goes on from there. */
  openLedger(attempt: Attempt): Promise<Ledger>;
  /** The dataset with the results that a redrive keeps. */
  outputForRedrive(plan: FullPlan): Promise<string>;
}

export interface Attempt {
  claim: Claim;
  /** The partition's rows, as far as the try's limit. */
  range: RowRange;
  borders: BatchBorders;
  pace: Pace;
  commit: Commit;
}

export interface Admitted {
  block: Buffer;
  rows: number;
  /** See `ProcessRequest`. */
  keySeeds?: Record<number, string>;
}

/**
 * Decides, for one attempt at a partition, which rows may be sent and when results are committed. Calls are
 * answered one by one in any order, and a script's rows in order and together with its state.
 */
export interface Ledger {
  /** What the processor must know in order to go on where the last attempt stopped. */
  readonly resume: Pick<ProcessRequest_Open, 'batch'>;
  /** The next attempt would begin at the partition's first row, so this one must not give way to other runs. */
  readonly startsOver?: boolean;
  /** How many more rows may fail before no further call starts. */
  readonly failuresAllowed?: number;
  /** Lets the rows that have no result in, as room comes free. Ends early if the signal aborts. */
  admit(signal: AbortSignal): AsyncIterable<Admitted>;
  /** Returns how many rows the response answers. */
  add(response: ProcessResponse): number;
  /** No more results will be added. */
  end(): void;
  /** Commits one checkpoint after another, and resolves after the last. */
  run(onPartsStored: (count: number) => void): Promise<void>;
}
