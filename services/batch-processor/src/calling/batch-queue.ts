import type { EncodedRow } from '#rows/block';

export type Batch = EncodedRow[];

/** The batches that wait for a free slot. */
export class BatchQueue {
  private batches: Batch[] = [];
  private next = 0;
  private readonly takers: ((batch: Batch | undefined) => void)[] = [];
  private ended = false;
  private windingDown = false;

  get isEmpty(): boolean {
    return this.next === this.batches.length;
  }

  add(batches: Batch[]): void {
    if (this.ended) return;
    this.batches = this.batches.slice(this.next).concat(batches);
    this.next = 0;
    for (const taker of this.takers.splice(0, this.batches.length)) taker(this.batches[this.next++]);
  }

  /** The next batch, or undefined once there will be no more. */
  take(): Batch | undefined | Promise<Batch | undefined> {
    if (this.windingDown) return undefined;
    if (!this.isEmpty) return this.poll();
    return this.ended ? undefined : new Promise((resolve) => this.takers.push(resolve));
  }

  /** The next batch if one is here, even while the queue winds down. */
  poll(): Batch | undefined {
    return this.isEmpty ? undefined : this.batches[this.next++];
  }

  /** No more batches will be added. */
  end(): void {
    this.ended = true;
    for (const taker of this.takers.splice(0)) taker(undefined);
  }

  /** Ends the queue for `take`. Its batches stay, in case one is needed to find out whether the service is down. */
  windDown(): void {
    this.windingDown = true;
    this.end();
  }

  /** Ends the queue and drops the batches in it. */
  close(): void {
    this.next = this.batches.length;
    this.end();
  }
}
