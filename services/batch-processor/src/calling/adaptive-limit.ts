/** How an attempt ended, as far as the service's load is concerned. */
export type Load = 'served' | 'overloaded' | 'unknown';

const CUT = 0.9;
// Probing beyond the service's capacity costs a throttled call, so it is done no more often than this.
const SUCCESSES_PER_PROBE = 40;
const SLOW = 2;

/** Finds how many calls a service can take at once: more while it keeps up, fewer when it throttles or slows. */
export class AdaptiveLimit {
  private limit = 1;
  private active = 0;
  private readonly waiting: (() => void)[] = [];
  private startingUp = true;
  private successes = 0;
  private latencySum = 0;
  private bestLatency = Infinity;
  private lastCut = -Infinity;

  constructor(private readonly now: () => number = () => performance.now()) {}

  /** Waits for room. Call the result when the attempt has ended. */
  async acquire(): Promise<(load: Load, latency: number) => void> {
    if (this.active < this.limit) this.active++;
    else await new Promise<void>((resolve) => this.waiting.push(resolve));
    const started = this.now();
    return (load, latency) => {
      // Calls that began before the last cut say nothing about the present limit.
      if (started > this.lastCut) this.learn(load, latency);
      this.active--;
      for (const start of this.waiting.splice(0, this.limit - this.active)) {
        this.active++;
        start();
      }
    };
  }

  private learn(load: Load, latency: number): void {
    if (load === 'overloaded') return this.cut();
    if (load === 'unknown') return;
    this.latencySum += latency;
    if (++this.successes < Math.max(this.limit, this.startingUp ? 0 : SUCCESSES_PER_PROBE)) return;
    const mean = this.latencySum / this.successes;
    this.bestLatency = Math.min(this.bestLatency * 1.01, mean);
    if (mean > SLOW * this.bestLatency) return this.cut();
    if (this.waiting.length > 0) this.limit += this.startingUp ? Math.ceil(this.limit / 2) : 1;
    this.successes = this.latencySum = 0;
  }

  private cut(): void {
    this.limit = Math.max(1, Math.floor(this.limit * CUT));
    this.startingUp = false;
    this.lastCut = this.now();
    this.successes = this.latencySum = 0;
  }
}
