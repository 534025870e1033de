import type { ProcessResponse } from '#contracts/batch_processor';
import { joinUndecoded, splitBlock, splitUndecoded, type UndecodedRow } from '#rows/block';
import { Wakeup } from '#platform/waiting';
import type { RowMarks } from '../../executions/row-marks';
import { emptyCheckpoint, type Checkpoint } from './checkpoint';
import type { Admitted, Ledger } from '../../checkpoints/ledger';
import type { Recorder } from './recorder';
import type { Window } from '../../checkpoints/window';

/** With the time that a processor gathers results for, this makes more than ten checkpoints a second. */
const INTERVAL_MS = 70;
const MAX_BYTES = 2 << 20;
/** Half of what a processor sends ahead, so that it need not wait. */
const ENOUGH_PARTS = 4;

/** Gathers the results of calls, and commits them early enough that calling goes on while it does. */
export class Checkpointer implements Ledger {
  readonly resume = {};
  private next = emptyCheckpoint();
  private failedRows = 0;
  private bytes = 0;
  private hasNews = false;
  private overdue = true;
  private timer?: NodeJS.Timeout;
  private ended = false;
  private readonly changed = new Wakeup();

  constructor(
    private readonly input: AsyncIterable<UndecodedRow[]>,
    private readonly window: Window,
    private readonly marks: RowMarks,
    private readonly recorder: Recorder,
    readonly failuresAllowed: number,
  ) {}

  async *admit(signal: AbortSignal): AsyncGenerator<Admitted> {
    // The first checkpoint has no results, and records the first rows to send.
    this.hasNews = true;
    this.changed.wake();
    for await (const page of this.input) {
      for await (const rows of this.window.admit(page, signal)) {
        yield { block: joinUndecoded(rows), rows: rows.length, keySeeds: this.marks.unusualKeySeeds(rows) };
      }
      if (signal.aborted) return;
    }
  }

  add(response: ProcessResponse): number {
    const { succeeded, failed, failedCalls, refusalsInARow, rowsInDoubt, uncertainRows, wait, fault } = response;
    const { next, rows: before } = this;
    next.succeeded = next.succeeded.concat(splitUndecoded(succeeded));
    const rejects = splitBlock(failed);
    let taken = 0;
    for (const call of failedCalls)
      next.failures.push({ ...call, rejects: rejects.slice(taken, (taken += call.rows)) });
    next.refusalsInARow = refusalsInARow;
    next.rowsInDoubt = next.rowsInDoubt.concat(rowsInDoubt);
    next.uncertainRows = next.uncertainRows.concat(uncertainRows);
    next.lateFailures = next.lateFailures.concat(response.lateFailures);
    next.wait = wait ?? next.wait;
    next.parts.push(...response.parts);
    next.samples.push(...response.samples);
    next.log.push(...response.log);
    next.fault ||= fault;
    next.jobAtFault ||= response.jobAtFault;
    next.warning ||= response.warning;
    this.failedRows += taken;
    this.bytes += succeeded.length + failed.length;
    this.hasNews ||=
      this.rows + rowsInDoubt.length + uncertainRows.length + next.log.length > 0 || Boolean(wait ?? fault);
    this.hasNews ||= next.parts.length + next.lateFailures.length > 0 || next.warning !== '';
    this.changed.wake();
    return this.rows - before;
  }

  end(): void {
    this.ended = true;
    this.changed.wake();
  }

  async run(onPartsStored: (count: number) => void): Promise<void> {
    using _ = { [Symbol.dispose]: () => clearTimeout(this.timer) };
    for (;;) {
      await this.changed.until(() => this.ended || this.isDue());
      if (!this.hasNews) return;
      const checkpoint = this.take();
      const results = checkpoint.succeeded.concat(checkpoint.failures.flatMap(({ rejects }) => rejects));
      const sentThrough = this.window.advance(results);
      await this.recorder.record(checkpoint, sentThrough, this.ended || this.window.isEmpty);
      this.window.confirm();
      if (checkpoint.parts.length > 0) onPartsStored(checkpoint.parts.length);
    }
  }

  private get rows(): number {
    return this.next.succeeded.length + this.failedRows;
  }

  private isDue(): boolean {
    const endsTheRun = this.next.fault !== '' || this.failedRows > this.failuresAllowed;
    const enough =
      this.rows >= this.window.enoughResults || this.bytes >= MAX_BYTES || this.next.parts.length >= ENOUGH_PARTS;
    return this.hasNews && (endsTheRun || enough || this.overdue);
  }

  private take(): Checkpoint {
    const checkpoint = this.next;
    [this.next, this.failedRows, this.bytes, this.hasNews, this.overdue] = [emptyCheckpoint(), 0, 0, false, false];
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.overdue = true;
      this.changed.wake();
    }, INTERVAL_MS);
    return checkpoint;
  }
}
