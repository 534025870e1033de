import { hash } from 'node:crypto';
import type { Row } from '#rows/block';
import { usualKeySeed } from '#rows/key-seed';
import type { Key } from '../targets/target';

/** Makes the keys of a partition's calls. The executor decides which rows get a new one, by giving them another seed. */
export class IdempotencyKeys {
  /** A seed moves from its row's number to the row itself, and so is forgotten with it. */
  private readonly byNumber = new Map<number, string>();
  private readonly byRow = new WeakMap<Row, string>();

  constructor(private readonly executionId: string) {}

  addSeeds(seeds: Record<number, string>): void {
    for (const [row, seed] of Object.entries(seeds)) this.byNumber.set(Number(row), seed);
  }

  of(rows: readonly Row[]): Key {
    for (const row of this.byNumber.size > 0 ? rows : []) {
      const seed = this.byNumber.get(row.number);
      if (seed !== undefined) this.byRow.set(row, seed);
      this.byNumber.delete(row.number);
    }
    return { toString: () => this.hashOf(rows) };
  }

  private hashOf(rows: readonly Row[]): string {
    let text = this.executionId;
    for (const row of rows) text += `\n${this.byRow.get(row) ?? usualKeySeed(row)}`;
    return hash('sha256', text).slice(0, 32);
  }
}
