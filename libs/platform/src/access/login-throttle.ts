import { Mutex } from 'async-mutex';
import { LRUCache } from 'lru-cache';
import { pause } from '../timing';

const FIRST_DELAY_MS = 200;
const LONGEST_DELAY_MS = 5000;

/** Slows guessing. Attempts with one key take turns, so that sending many at once gains nothing. */
export class LoginThrottle {
  private readonly keys = new LRUCache<string, { turn: Mutex; failures: number }>({ max: 10_000, ttl: 600_000 });

  constructor(private readonly wait: (ms: number) => Promise<unknown> = pause) {}

  attempt(key: string, check: () => Promise<boolean>): Promise<boolean> {
    const entry = this.keys.get(key) ?? { turn: new Mutex(), failures: 0 };
    this.keys.set(key, entry);
    return entry.turn.runExclusive(async () => {
      if (await check()) return true;
      await this.wait(Math.min(FIRST_DELAY_MS * 2 ** entry.failures++, LONGEST_DELAY_MS));
      return false;
    });
  }
}
