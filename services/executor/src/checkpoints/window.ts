import type { BatchBorders } from '#contracts/batch_processor';
import type { Job } from '#contracts/job';
import { batchEnd, splitBatches } from '#rows/batch-borders';
import { rowNumber, type EncodedRow } from '#rows/block';
import { Wakeup, onAbort } from '#platform/waiting';

const MAX_CHARS = 8 << 20;
/** The fewest batches that wait for a call slot, which are enough to tell poison rows from an outage. */
const LEAST_WAITING = 64;
/** How many checkpoints like the latest the window has room for. */
const CHECKPOINTS_AHEAD = 4;

export type Pace = Pick<Job, 'commitInterval' | 'concurrency'>;

/** The most batches that a window may hold. */
export function capacityOf({ commitInterval, concurrency }: Pace, batchSize: number): number {
  return Math.ceil(commitInterval / batchSize) + concurrency - 1;
}

/**
 * The batches that may be sent and are not yet committed. After a crash only these can be called twice, so the window is
 * no larger than it must be to keep calls going at their present rate.
 * A batch is first reserved, then recorded by a checkpoint, and only then sent. Without `batch`, each row is a batch.
 */
export class Window {
  /** Those that have been sent, by where each ends. */
  private readonly sent = new Map<number, { rowsLeft: number; chars: number }>();
  private unsent = 0;
  private size = 0;
  private reservedThrough = 0;
  private recordedThrough = 0;
  private rowsLeft = 0;
  private chars = 0;
  private readonly opened = new Wakeup();

  /** @param open the numbers of the rows that have no result, in order. */
  constructor(
    private readonly pace: Pace,
    private readonly borders: BatchBorders,
    private readonly open: Iterator<number>,
  ) {}

  /** After `advance`, this means that every row has a result. */
  get isEmpty(): boolean {
    return this.sent.size + this.unsent === 0;
  }

  /** The number of results at which a checkpoint is taken early, so that calling does not run out of rows. */
  get enoughResults(): number {
    return Math.min(this.pace.commitInterval / 2, (this.size * this.borders.size) / 2, this.rowsLeft);
  }

  /** Lets whole batches out once they are recorded, in the groups that it yields. Ends early if the signal aborts. */
  async *admit(rows: EncodedRow[], signal: AbortSignal): AsyncGenerator<EncodedRow[]> {
    using _ = onAbort(signal, () => this.opened.wake());
    const batches = splitBatches(rows, this.borders);
    for (let next = 0, admitted = 0; next < batches.length;) {
      await this.opened.until(() => this.maySend(batches[next]!) || signal.aborted);
      if (signal.aborted) return;
      const first = admitted;
      while (next < batches.length && this.maySend(batches[next]!)) admitted += this.send(batches[next++]!);
      yield rows.slice(first, admitted);
    }
  }

  /** Reserves further batches in place of those whose results these are. Returns the last row that is reserved. */
  advance(results: EncodedRow[]): number {
    const { pace, borders } = this;
    const wanted = Math.max(2 * pace.concurrency + LEAST_WAITING, CHECKPOINTS_AHEAD * this.release(results));
    this.size = Math.min(wanted, capacityOf(pace, borders.size));
    while (this.sent.size + this.unsent < this.size) {
      const { done, value: row } = this.open.next();
      if (done) break;
      if (row <= this.reservedThrough) continue;
      this.reservedThrough = batchEnd(row, borders);
      this.unsent++;
    }
    return this.reservedThrough;
  }

  /** What `advance` returned has been committed. */
  confirm(): void {
    this.recordedThrough = this.reservedThrough;
    this.opened.wake();
  }

  /** Returns how many batches have gone. One keeps its place until the last of its rows has a result. */
  private release(results: EncodedRow[]): number {
    const before = this.sent.size;
    for (const result of results) {
      const end = batchEnd(rowNumber(result), this.borders);
      const batch = this.sent.get(end)!;
      if (--batch.rowsLeft > 0) continue;
      this.chars -= batch.chars;
      this.sent.delete(end);
    }
    this.rowsLeft -= results.length;
    return before - this.sent.size;
  }

  private send(rows: EncodedRow[]): number {
    const chars = rows.reduce((sum, row) => sum + row.length, 0);
    this.sent.set(batchEnd(rowNumber(rows[0]!), this.borders), { rowsLeft: rows.length, chars });
    this.unsent--;
    this.rowsLeft += rows.length;
    this.chars += chars;
    return rows.length;
  }

  /** Large rows are held back, but never so far that a call slot stays idle. */
  private maySend([first]: EncodedRow[]): boolean {
    const hasRoom = this.chars < MAX_CHARS || this.sent.size < this.pace.concurrency;
    return hasRoom && rowNumber(first!) <= this.recordedThrough;
  }
}
