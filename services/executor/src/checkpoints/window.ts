import type { BatchBorders } from '#contracts/batch_processor';
import type { Job } from '#contracts/job';
import { batchEnd, splitBatches } from '#platform/rows/batch-borders';
import { rowNumber, type EncodedRow } from '#platform/rows/block';
import { Bell, onAbort } from '#platform/waiting';

const MAX_CHARS = 8 << 20;

export type Pace = Pick<Job, 'commitInterval' | 'concurrency'>;

/**
 * The batches that have been sent to be called and are not yet committed. Its size is the promise about crashes:
 * nothing outside it can be called twice. In a job without `batch`, each row is a batch.
 */
export class Window {
  /** By where each ends. */
  private readonly batches = new Map<number, { rowsLeft: number; chars: number }>();
  private rowsLeft = 0;
  private chars = 0;
  private readonly released = new Bell();
  private readonly capacity: number;
  private readonly concurrency: number;

  constructor(
    { commitInterval, concurrency }: Pace,
    private readonly borders: BatchBorders,
  ) {
    this.capacity = Math.ceil(commitInterval / borders.size) + concurrency - 1;
    this.concurrency = concurrency;
  }

  get rows(): number {
    return this.rowsLeft;
  }

  /** Lets whole batches in as room comes free, in the groups that it yields. Ends early if the signal aborts. */
  async *admit(rows: EncodedRow[], signal: AbortSignal): AsyncGenerator<EncodedRow[]> {
    using _ = onAbort(signal, () => this.released.ring());
    const batches = splitBatches(rows, this.borders);
    for (let next = 0, admitted = 0; next < batches.length;) {
      await this.released.until(() => this.hasRoom() || signal.aborted);
      if (signal.aborted) return;
      const first = admitted;
      while (next < batches.length && this.hasRoom()) admitted += this.enter(batches[next++]!);
      yield rows.slice(first, admitted);
    }
  }

  /** Takes out the rows whose results these are. A batch keeps its place until the last of its rows has gone. */
  release(results: EncodedRow[]): void {
    for (const result of results) {
      const end = batchEnd(rowNumber(result), this.borders);
      const batch = this.batches.get(end)!;
      if (--batch.rowsLeft > 0) continue;
      this.chars -= batch.chars;
      this.batches.delete(end);
    }
    this.rowsLeft -= results.length;
    this.released.ring();
  }

  private enter(rows: EncodedRow[]): number {
    const chars = rows.reduce((sum, row) => sum + row.length, 0);
    this.batches.set(batchEnd(rowNumber(rows[0]!), this.borders), { rowsLeft: rows.length, chars });
    this.rowsLeft += rows.length;
    this.chars += chars;
    return rows.length;
  }

  /** Large rows fill it early, but never so early that a call slot stays idle. */
  private hasRoom(): boolean {
    const { size } = this.batches;
    return size < this.capacity && (this.chars < MAX_CHARS || size < this.concurrency);
  }
}
