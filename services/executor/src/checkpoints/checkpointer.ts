import type { BatchBorders, ProcessResponse } from '#contracts/batch_processor';
import { joinBlock, splitBlock, type EncodedRow } from '#platform/rows/block';
import { Bell } from '#platform/waiting';
import type { Checkpoint } from './checkpoint';
import type { Admitted, Ledger } from './ledger';
import { Window, type Pace } from './window';

const MAX_DELAY_MS = 1000;
const MAX_BYTES = 2 << 20;

/** Gathers the results of calls, and commits them early enough that calling goes on while it does. */
export class Checkpointer implements Ledger {
  readonly resume = {};
  private readonly window: Window;
  private readonly commitInterval: number;
  private next = emptyCheckpoint();
  private failedRows = 0;
  private bytes = 0;
  private overdue = false;
  private timer?: NodeJS.Timeout;
  private ended = false;
  private readonly changed = new Bell();

  constructor(
    private readonly input: AsyncIterable<EncodedRow[]>,
    pace: Pace,
    borders: BatchBorders,
    private readonly failuresAllowed: number,
    private readonly commit: (checkpoint: Checkpoint) => Promise<void>,
  ) {
    this.window = new Window(pace, borders);
    this.commitInterval = pace.commitInterval;
  }

  async *admit(signal: AbortSignal): AsyncGenerator<Admitted> {
    for await (const page of this.input) {
      for await (const rows of this.window.admit(page, signal)) yield { block: joinBlock(rows), rows: rows.length };
      if (signal.aborted) return;
    }
  }

  add(response: ProcessResponse): number {
    const { succeeded, failed, failedCalls, refusalsInARow, samples, fault, warning } = response;
    const before = this.rows;
    this.next.succeeded = this.next.succeeded.concat(splitBlock(succeeded));
    const rejects = splitBlock(failed);
    let taken = 0;
    for (const call of failedCalls)
      this.next.failures.push({ ...call, rejects: rejects.slice(taken, (taken += call.rows)) });
    this.next.refusalsInARow = refusalsInARow;
    this.failedRows += taken;
    this.next.samples.push(...samples);
    this.next.fault ||= fault;
    this.next.warning ||= warning;
    this.bytes += succeeded.length + failed.length;
    if (this.rows > 0) this.timer ??= setTimeout(() => this.expire(), MAX_DELAY_MS);
    const answered = this.rows - before;
    this.changed.ring();
    return answered;
  }

  end(): void {
    this.ended = true;
    this.changed.ring();
  }

  async run(): Promise<void> {
    for (;;) {
      await this.changed.until(() => this.ended || this.isDue());
      const checkpoint = this.next;
      if (this.rows === 0 && !checkpoint.fault) return;
      clearTimeout(this.timer);
      [this.next, this.failedRows, this.bytes, this.overdue, this.timer] = [emptyCheckpoint(), 0, 0, false, undefined];
      await this.commit(checkpoint);
      this.window.release(checkpoint.succeeded.concat(checkpoint.failures.flatMap(({ rejects }) => rejects)));
    }
  }

  private get rows(): number {
    return this.next.succeeded.length + this.failedRows;
  }

  private isDue(): boolean {
    const endsTheRun = this.next.fault !== '' || this.failedRows > this.failuresAllowed;
    const enough = this.rows >= Math.min(this.commitInterval / 2, this.window.rows) || this.bytes >= MAX_BYTES;
    return endsTheRun || (this.rows > 0 && (enough || this.overdue));
  }

  private expire(): void {
    this.overdue = true;
    this.changed.ring();
  }
}

function emptyCheckpoint(): Checkpoint {
  return { succeeded: [], failures: [], refusalsInARow: 0, samples: [], fault: '', warning: '' };
}
