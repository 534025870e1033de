import type { ProcessResponse } from '#contracts/batch_processor';
import type { Job } from '#contracts/job';
import { splitBlock, type EncodedRow } from '#platform/rows/block';
import { Bell } from '#platform/waiting';
import type { Ledger } from './ledger';
import type { Checkpoint } from './record-results';
import { Window } from './window';

const MAX_DELAY_MS = 1000;
const MAX_BYTES = 2 << 20;

/** Gathers the results of calls, and commits them early enough that calling goes on while it does. */
export class Checkpointer implements Ledger {
  readonly resume = {};
  private readonly window: Window;
  private readonly commitInterval: number;
  private next = emptyCheckpoint();
  private bytes = 0;
  private overdue = false;
  private timer?: NodeJS.Timeout;
  private ended = false;
  private readonly changed = new Bell();

  constructor(
    { commitInterval, concurrency }: Job,
    private readonly failuresAllowed: number,
    private readonly commit: (checkpoint: Checkpoint) => Promise<void>,
  ) {
    this.window = new Window(commitInterval, concurrency);
    this.commitInterval = commitInterval;
  }

  admit(rows: EncodedRow[], signal: AbortSignal): AsyncIterable<EncodedRow[]> {
    return this.window.admit(rows, signal);
  }

  add({ succeeded, failed, samples, fault, warning }: ProcessResponse): number {
    const before = this.rows;
    this.next.succeeded = this.next.succeeded.concat(splitBlock(succeeded));
    this.next.failed = this.next.failed.concat(splitBlock(failed));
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
      [this.next, this.bytes, this.overdue, this.timer] = [emptyCheckpoint(), 0, false, undefined];
      await this.commit(checkpoint);
      this.window.release(checkpoint.succeeded.concat(checkpoint.failed));
    }
  }

  private get rows(): number {
    return this.next.succeeded.length + this.next.failed.length;
  }

  private isDue(): boolean {
    const endsTheRun = this.next.fault !== '' || this.next.failed.length > this.failuresAllowed;
    const enough = this.rows >= Math.min(this.commitInterval / 2, this.window.size) || this.bytes >= MAX_BYTES;
    return endsTheRun || (this.rows > 0 && (enough || this.overdue));
  }

  private expire(): void {
    this.overdue = true;
    this.changed.ring();
  }
}

function emptyCheckpoint(): Checkpoint {
  return { succeeded: [], failed: [], samples: [], fault: '', warning: '' };
}
