import type { EncodedRow } from '#platform/rows/block';

/** The rows that wait for a free slot. */
export class RowQueue {
  private rows: EncodedRow[] = [];
  private next = 0;
  private readonly takers: ((row: EncodedRow | undefined) => void)[] = [];
  private ended = false;

  get isEmpty(): boolean {
    return this.next === this.rows.length;
  }

  add(rows: EncodedRow[]): void {
    if (this.ended) return;
    this.rows = this.rows.slice(this.next).concat(rows);
    this.next = 0;
    for (const taker of this.takers.splice(0, this.rows.length)) taker(this.rows[this.next++]);
  }

  /** The next row, or undefined once there will be no more. */
  take(): EncodedRow | undefined | Promise<EncodedRow | undefined> {
    if (!this.isEmpty) return this.rows[this.next++];
    return this.ended ? undefined : new Promise((resolve) => this.takers.push(resolve));
  }

  /** No more rows will be added. */
  end(): void {
    this.ended = true;
    for (const taker of this.takers.splice(0)) taker(undefined);
  }

  /** Ends the queue and drops the rows in it. */
  close(): void {
    this.next = this.rows.length;
    this.end();
  }
}
