import type { FailedCall, ProcessResponse, ResultPart } from '#contracts/batch_processor';
import type { InputFile } from '#contracts/dataset';
import type { CallSample, LogLine, Wait } from '#contracts/run';
import { MAX_LOG_LINE_LENGTH, MAX_LOG_LINES } from '#job/scripts/log';
import { Wakeup } from '#platform/waiting';
import { type Place, joinBlock, type EncodedRow, type Row } from '#rows/block';
import { sourceOf } from '#rows/places';
import { encodeReject } from '#rows/reject';
import { GrowingResult } from './growing-result';
import type { CallFailure } from './outcome';

// Long enough to gather many fast results into one message, short enough not to delay a slow one's commit.
const GATHER_MS = 20;
const MESSAGE_CHARS = 1 << 20;
const MAX_PARTS_AHEAD = 8;

/** Gathers what a partition has to say into `ProcessResponse` messages. It never splits the rows of one call. */
export class Results {
  failedRows = 0;
  samples = 0;
  /** Calls that were REPEATABLE or a SERVER_ERROR, with no other answer since. */
  refusalsInARow = 0;
  private logged = 0;
  private pending = nothing();
  private partsAhead = 0;
  private readonly stored = new Wakeup();
  private currentWait?: () => Wait;
  private timer?: NodeJS.Timeout;
  private immediate?: NodeJS.Immediate;

  /** @param enough so many rows are sent on without waiting for more. */
  constructor(
    private readonly send: (response: ProcessResponse) => void,
    private readonly enough: number,
    readonly files: InputFile[],
  ) {}

  begin(row: Row): GrowingResult {
    return new GrowingResult(row, this.sendPart);
  }

  /** Whether few enough parts of long results are on their way to the store. */
  get hasRoom(): boolean {
    return this.partsAhead < MAX_PARTS_AHEAD;
  }

  room(): Promise<void> {
    return this.stored.until(() => this.hasRoom);
  }

  noteStored(parts: number): void {
    this.partsAhead -= parts;
    this.stored.wake();
  }

  succeed(results: EncodedRow[]): void {
    this.refusalsInARow = 0;
    this.add(this.pending.succeeded, results);
  }

  fail(rows: readonly Row[], failure: CallFailure): void {
    const { kind, mayHaveTakenEffect } = failure;
    if (kind === 'REPEATABLE' || kind === 'SERVER_ERROR') this.refusalsInARow++;
    else if (kind === 'BAD_ROW') this.refusalsInARow = 0;
    const rejects = rows.map((row) => encodeReject(row, failure));
    this.failedRows += rows.length;
    this.pending.failedCalls.push({ rows: rows.length, kind, mayHaveTakenEffect });
    this.add(this.pending.failed, rejects);
    // It may be the one that ends the run, in other partitions too.
    this.hurry();
  }

  /** These rows stay without a result, although their call may have taken effect. */
  leave(rows: readonly Row[], { inDoubt }: { inDoubt: boolean }): void {
    for (const { number } of rows) {
      this.pending.uncertainRows.push(number);
      if (inDoubt) this.pending.rowsInDoubt.push(number);
    }
    this.hurry();
  }

  /** What calls wait for has changed. It is looked up only when the next message leaves. */
  noteWait(current: () => Wait): void {
    this.currentWait = current;
    this.timer ??= setTimeout(() => this.flush(), GATHER_MS);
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

  /** Notes what an attempt has cost. Undefined stands for a success that does not say. */
  charge(cost: number | undefined): void {
    if (cost === undefined) {
      this.pending.successesWithoutCost++;
    } else {
      this.pending.cost += cost;
      this.pending.repliesWithCost++;
    }
  }

  warn(warning: string): void {
    this.pending.warning = warning;
  }

  fault(reason: string): void {
    this.pending.fault ||= reason;
    this.hurry();
  }

  /** Says of the fault that comes next that it is no outage. */
  blameJob(): void {
    this.pending.jobAtFault = true;
  }

  wantPermit(): void {
    this.pending.permitsWanted++;
    this.hurry();
  }

  wantFurtherPermit(): void {
    this.pending.furtherPermitsWanted++;
    this.hurry();
  }

  /** One line more than the log keeps is sent, which tells the executor that it is full. */
  log(row: Place | undefined, text: () => string): void {
    if (this.logged++ > MAX_LOG_LINES) return;
    this.pending.log.push({ ...sourceOf(row, this.files), text: text().slice(0, MAX_LOG_LINE_LENGTH) });
    this.timer ??= setTimeout(() => this.flush(), GATHER_MS);
  }

  /** Sends at the end of this turn of the event loop, because something waits for the answer. */
  hurry(): void {
    this.immediate ??= setImmediate(() => this.flush());
  }

  /** For between two calls. A checkpoint can then be made while the next rows are called. */
  flushIfEnough(): void {
    if (this.pending.succeeded.length >= this.enough) this.flush();
  }

  flush(): void {
    clearTimeout(this.timer);
    clearImmediate(this.immediate);
    this.timer = this.immediate = undefined;
    const { succeeded, failed, chars, ...rest } = this.pending;
    const wait = this.currentWait?.();
    [this.pending, this.currentWait] = [nothing(), undefined];
    const counts = [
      chars,
      rest.permitsWanted,
      rest.furtherPermitsWanted,
      rest.callSeconds.length,
      rest.uncertainRows.length,
      rest.log.length,
    ];
    if (!wait && !rest.fault && counts.every((count) => count === 0)) return;
    const blocks = { succeeded: joinBlock(succeeded), failed: joinBlock(failed) };
    this.send({
      ...rest,
      ...blocks,
      wait,
      refusalsInARow: this.refusalsInARow,
      resultsLost: false,
      failureSizes: [],
      lateFailures: [],
    });
  }

  private readonly sendPart = (part: ResultPart): void => {
    this.partsAhead++;
    this.pending.parts.push(part);
    this.pending.chars += part.block.length;
    this.flush();
  };

  private add(block: EncodedRow[], rows: EncodedRow[]): void {
    for (const row of rows) {
      block.push(row);
      this.pending.chars += row.length;
    }
    if (this.pending.chars > MESSAGE_CHARS) this.flush();
    else this.timer ??= setTimeout(() => this.flush(), GATHER_MS);
  }
}

function nothing() {
  const succeeded: EncodedRow[] = [];
  const parts: ResultPart[] = [];
  const failed: EncodedRow[] = [];
  const failedCalls: FailedCall[] = [];
  const uncertainRows: number[] = [];
  const rowsInDoubt: number[] = [];
  const samples: CallSample[] = [];
  const callSeconds: number[] = [];
  const log: LogLine[] = [];
  return {
    log,
    succeeded,
    parts,
    failed,
    failedCalls,
    uncertainRows,
    rowsInDoubt,
    samples,
    callSeconds,
    retries: 0,
    cost: 0,
    repliesWithCost: 0,
    successesWithoutCost: 0,
    chars: 0,
    permitsWanted: 0,
    furtherPermitsWanted: 0,
    fault: '',
    jobAtFault: false,
    warning: '',
  };
}
