import { hash } from 'node:crypto';

/** The same seed gives the same choices, in the same order. */
export class Random {
  private drawn = 0;

  constructor(private readonly seed) {}

  /** An independent sequence, so that how much one user draws cannot shift another's choices. */
  fork(name) {
    return new Random(`${this.seed}/${name}`);
  }

  /** Both ends are included. */
  between(low, high) {
    return low + (hash('sha256', `${this.seed}#${this.drawn++}`, 'buffer').readUInt32BE() % (high - low + 1));
  }

  pick(items) {
    return items[this.between(0, items.length - 1)];
  }

  /** Deals without end, and every item once before any comes again. */
  *deal(items) {
    for (;;) {
      const deck = [...items];
      while (deck.length > 0) yield* deck.splice(this.between(0, deck.length - 1), 1);
    }
  }
}
