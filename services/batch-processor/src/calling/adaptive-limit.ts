import { onAbort } from '#platform/waiting';
import { CapacityEstimate, type Load } from './capacity-estimate';

export interface Clock {
  now(): number;
  /** Returns the function that cancels it. */
  after(ms: number, work: () => void): () => void;
}

const REAL_CLOCK: Clock = {
  now: () => performance.now(),
  after(ms, work) {
    const timer = setTimeout(work, ms);
    return () => clearTimeout(timer);
  },
};

export type Release = (load: Load, latency: number) => void;

/**
 * Keeps as many calls in flight as the service is thought to take. That need not be a whole number: 2.25 is two
 * lanes that are always busy, and a spare one that is busy a quarter of the time.
 */
export class AdaptiveLimit {
  private readonly estimate = new CapacityEstimate();
  private readonly waiting = new Set<(release: Release) => void>();
  private readonly busy = { whole: 0, spare: 0 };
  private spareStartedAt = -Infinity;
  private cancelWake?: () => void;

  constructor(private readonly clock = REAL_CLOCK) {}

  /** Waits for a lane, to be released when the attempt has ended. Undefined if the signal aborts first. */
  async acquire(halt: AbortSignal): Promise<Release | undefined> {
    let start!: (release?: Release) => void;
    const turn = new Promise<Release | undefined>((resolve) => this.waiting.add((start = resolve)));
    using _ = onAbort(halt, () => this.waiting.delete(start) && start());
    this.admit();
    return await turn;
  }

  private admit(): void {
    this.cancelWake?.();
    for (const start of this.waiting) {
      const lane = this.freeLane();
      if (!lane) return;
      this.waiting.delete(start);
      start(this.occupy(lane));
    }
  }

  private freeLane(): 'whole' | 'spare' | undefined {
    const { calls, latency } = this.estimate;
    if (this.busy.whole + this.busy.spare >= calls) return undefined;
    if (this.busy.whole < Math.floor(calls)) return 'whole';
    const rest = this.spareStartedAt + latency / (calls % 1) - this.clock.now();
    if (rest <= 0) return 'spare';
    this.cancelWake = this.clock.after(Math.min(rest, 1000), () => this.admit());
    return undefined;
  }

  private occupy(lane: 'whole' | 'spare'): Release {
    const { cuts } = this.estimate;
    if (lane === 'spare') this.spareStartedAt = this.clock.now();
    this.busy[lane]++;
    const vacate = (): void => {
      this.busy[lane]--;
      this.admit();
    };
    return (load, latency) => {
      this.estimate.learn({ load, latency, stale: cuts !== this.estimate.cuts, wanted: this.waiting.size > 0 });
      // A refusal comes back at once, and a call that took its place at once would be refused too.
      if (load === 'throttled') this.clock.after(Math.max(0, this.estimate.latency - latency), vacate);
      else vacate();
    };
  }
}
