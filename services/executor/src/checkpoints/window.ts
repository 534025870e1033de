import { rowNumber, type EncodedRow } from '#platform/rows/block';
import { Bell, onAbort } from '#platform/waiting';

const MAX_CHARS = 8 << 20;

/**
 * The rows that have been sent to be called and are not yet committed. Its size is the promise about crashes:
 * nothing outside it can be called twice.
 */
export class Window {
  private readonly sizes = new Map<number, number>();
  private chars = 0;
  private readonly released = new Bell();
  private readonly capacity: number;

  constructor(
    commitInterval: number,
    private readonly concurrency: number,
  ) {
    this.capacity = commitInterval + concurrency - 1;
  }

  get size(): number {
    return this.sizes.size;
  }

  /** Lets rows in as room comes free, in the groups that it yields. Ends early if the signal aborts. */
  async *admit(rows: EncodedRow[], signal: AbortSignal): AsyncGenerator<EncodedRow[]> {
    using _ = onAbort(signal, () => this.released.ring());
    for (let next = 0; next < rows.length;) {
      await this.released.until(() => this.hasRoom() || signal.aborted);
      if (signal.aborted) return;
      const first = next;
      while (next < rows.length && this.hasRoom()) {
        const row = rows[next++]!;
        this.sizes.set(rowNumber(row), row.length);
        this.chars += row.length;
      }
      yield rows.slice(first, next);
    }
  }

  /** Takes out the rows whose results these are. */
  release(results: EncodedRow[]): void {
    for (const number of results.map(rowNumber)) {
      this.chars -= this.sizes.get(number) ?? 0;
      this.sizes.delete(number);
    }
    this.released.ring();
  }

  /** Large rows fill it early, but never so early that a call slot stays idle. */
  private hasRoom(): boolean {
    return this.size < this.capacity && (this.chars < MAX_CHARS || this.size < this.concurrency);
  }
}
