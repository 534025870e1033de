import type { ProcessResponse } from '#contracts/batch_processor';
import type { CallSample } from '#contracts/run';
import { encodeRow, joinBlock, type EncodedRow, type Row } from '#platform/rows/block';
import type { Cell } from '#platform/rows/cell';
import { encodeReject, type Failure } from '#platform/rows/reject';

// Long enough to gather many fast results into one message, short enough not to delay a slow one's commit.
const GATHER_MS = 100;
const MESSAGE_CHARS = 1 << 20;

/** Gathers what a partition has to say into `ProcessResponse` messages. It never splits the rows of one call. */
export class Results {
  failedRows = 0;
  samples = 0;
  private pending = nothing();
  private timer?: NodeJS.Timeout;
  private immediate?: NodeJS.Immediate;

  /** @param enough so many rows are sent on without waiting for more. */
  constructor(
    private readonly send: (response: ProcessResponse) => void,
    private readonly enough: number,
  ) {}

  succeed(rows: readonly Row[], outputs: readonly Cell[][]): void {
    const results = rows.map(({ number, line }, at) => encodeRow({ number, line, cells: outputs[at] ?? [] }));
    this.add(this.pending.succeeded, results);
  }

  fail(rows: readonly Row[], failure: Failure): void {
    const rejects = rows.map((row) => encodeReject(row, failure));
    this.failedRows += rows.length;
    this.pending.failureSizes.push(rows.length);
    this.add(this.pending.failed, rejects);
    // It may be the one that ends the run, in other partitions too.
    this.hurry();
  }

  sample(sample: CallSample): void {
    this.samples++;
    this.pending.samples.push(sample);
  }

  /** Notes one attempt at a call. */
  time(ms: number, isRetry: boolean): void {
    this.pending.callSeconds.push(ms / 1000);
    if (isRetry) this.pending.retries++;
    this.timer ??= setTimeout(() => this.flush(), GATHER_MS);
  }

  warn(warning: string): void {
    this.pending.warning = warning;
  }

  fault(reason: string): void {
    this.pending.fault ||= reason;
    this.hurry();
  }

  wantPermit(): void {
    this.pending.permitsWanted++;
    this.hurry();
  }

  /** Sends at the end of this turn of the event loop, because something waits for the answer. */
  hurry(): void {
    this.immediate ??= setImmediate(() => this.flush());
  }

  flush(): void {
    clearTimeout(this.timer);
    clearImmediate(this.immediate);
    this.timer = this.immediate = undefined;
    const { succeeded, failed, chars, ...rest } = this.pending;
    this.pending = nothing();
    if (chars > 0 || rest.permitsWanted > 0 || rest.callSeconds.length > 0 || rest.fault) {
      this.send({ ...rest, succeeded: joinBlock(succeeded), failed: joinBlock(failed), log: [] });
    }
  }

  private add(block: EncodedRow[], rows: EncodedRow[]): void {
    for (const row of rows) {
      block.push(row);
      this.pending.chars += row.length;
    }
    if (this.pending.chars > MESSAGE_CHARS) this.flush();
    else if (block.length >= this.enough) this.hurry();
    else this.timer ??= setTimeout(() => this.flush(), GATHER_MS);
  }
}

function nothing() {
  const succeeded: EncodedRow[] = [];
  const failed: EncodedRow[] = [];
  const failureSizes: number[] = [];
  const samples: CallSample[] = [];
  const callSeconds: number[] = [];
  return {
    succeeded,
    failed,
    failureSizes,
    samples,
    callSeconds,
    retries: 0,
    chars: 0,
    permitsWanted: 0,
    fault: '',
    warning: '',
  };
}
