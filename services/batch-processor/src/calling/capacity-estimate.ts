/** How an attempt ended, as far as the service's load is concerned. */
export type Load = 'served' | 'throttled' | 'failing' | 'unknown';

export interface Observation {
  load: Load;
  latency: number;
  /** The call began before the last cut, which has answered for it already. */
  stale: boolean;
  /** Other calls are waiting, so a higher estimate would be put to the test. */
  wanted: boolean;
}

const FAST_GROWTH = 0.25;
// A lone refusal costs this share of the estimate, which about PROBE_CALLS successes win back.
const LEAST_CUT = 0.03;
const PROBE_CALLS = 55;
const LONGEST_GAP_MS = 1000;

const LEAST_SAMPLE = 20;
// Latency at this multiple of the best means that calls are queueing.
const SLOW = 2;
const SLOW_CUT = 0.25;
// If this many samples are slow in spite of the cuts, our calls are not the cause.
const SLOW_SAMPLES = 5;

/** How many calls a service can take at once: more while it keeps up, fewer when it refuses them or slows. */
export class CapacityEstimate {
  calls = 1;
  cuts = 0;
  /** Of calls that were served lately, in milliseconds. */
  latency = 0;
  /** Below this there is no need for caution: at the start, and after a spell in which nothing was served. */
  private safe = Infinity;
  private served = 0;
  /** Since the last cut. */
  private successes = 0;
  private refusedShare = 0;
  private sample = { calls: 0, time: 0 };
  private bestLatency = Infinity;
  private slowSamples = 0;

  learn({ load, latency, stale, wanted }: Observation): void {
    if (load === 'unknown') return;
    this.refusedShare += (Number(load !== 'served') - this.refusedShare) / 16;
    if (load === 'served') this.latency += (latency - this.latency) / Math.min(++this.served, 16);
    else this.latency ||= latency;
    if (stale) return;
    if (load === 'served') {
      this.successes++;
      if (wanted && this.slowSamples === 0) this.grow();
      this.watchLatency(latency);
    } else {
      // Only a service that asks for it gets less than one call at a time, or an outage would take long to show.
      this.cut(LEAST_CUT + this.refusedShare ** 2 / 2, load === 'failing' ? 1 : 0);
    }
    this.calls = Math.max(this.calls, Math.min(1, this.latency / LONGEST_GAP_MS));
  }

  /** Slowly just after a cut, when the service's limit is near, and ever faster while none is met. */
  private grow(): void {
    const fast = FAST_GROWTH * Math.min(this.calls, 1);
    const span = PROBE_CALLS + 2 * this.calls;
    const careful = (3 * LEAST_CUT * this.calls * this.successes ** 2) / span ** 3;
    this.calls += this.calls < this.safe ? fast : Math.min(fast, careful);
  }

  private cut(share: number, floor: number): void {
    if (this.successes > 0) this.safe = this.calls / 2;
    this.calls = Math.max(this.calls * (1 - share), Math.min(this.calls, floor));
    this.successes = 0;
    this.cuts++;
  }

  private watchLatency(latency: number): void {
    this.sample.time += latency;
    if (++this.sample.calls < Math.max(LEAST_SAMPLE, this.calls)) return;
    const mean = this.sample.time / this.sample.calls;
    this.sample = { calls: 0, time: 0 };
    if (mean < this.bestLatency || this.slowSamples === SLOW_SAMPLES) this.bestLatency = mean;
    if (mean <= SLOW * this.bestLatency) this.slowSamples = 0;
    // One slow sample may be one slow row.
    else if (++this.slowSamples > 1) this.cut(SLOW_CUT, 1);
  }
}
