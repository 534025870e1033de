import type { EncodedRow } from '#platform/rows/block';

type Batch = EncodedRow[];

/** The batches that wait for a free slot. */
export class BatchQueue {
  private batches: Batch[] = [];
  private next = 0;
  private readonly takers: ((batch: Batch | undefined) => void)[] = [];
  private ended = false;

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
    if (!this.isEmpty) return this.batches[this.next++];
    return this.ended ? undefined : new Promise((resolve) => this.takers.push(resolve));
  }

  /** No more batches will be added. */
  end(): void {
    this.ended = true;
    for (const taker of this.takers.splice(0)) taker(undefined);
  }

  /** Ends the queue and drops the batches in it. */
  close(): void {
    this.next = this.batches.length;
    this.end();
  }
}
