import type { Job } from '#contracts/job';
import { millis } from '#platform/durations';
import type { Store } from '#platform/store/store';
import { pause } from '#platform/timing';
import { Wakeup, onAbort } from '#platform/waiting';
import { ExecutionRecord } from '../executions/records';

// Calls are spaced a little wider than the limit needs, so that delays on the way cannot bunch them above it.
export const SPACING = 1.09;
// As a share of the period: how late a slot may still be used.
export const LATENESS = 0.04;
const RESERVE_AHEAD_MS = 100;

/**
 * Grants one partition its share of the run's rate limit. Time is cut into slots of one call each, and partitions
 * on every machine reserve them from the same row in the store.
 */
export class Pacer {
  readonly isLimited: boolean;
  private wanted = 0;
  private readonly asked = new Wakeup();
  private readonly interval: number;
  private readonly lateness: number;

  constructor(
    private readonly store: Store,
    private readonly executionId: string,
    { rateLimit, ratePeriod }: Job,
  ) {
    this.isLimited = rateLimit > 0;
    this.interval = (millis(ratePeriod) / rateLimit) * SPACING;
    this.lateness = millis(ratePeriod) * LATENESS;
  }

  want(permits: number): void {
    this.wanted += permits;
    this.asked.wake();
  }

  /** Grants permits as their slots come, until the signal aborts. */
  async run(grant: (permits: number) => void, signal: AbortSignal): Promise<void> {
    using _ = onAbort(signal, () => this.asked.wake());
    let slots: number[] = [];
    for (;;) {
      await this.asked.until(() => this.wanted > 0 || signal.aborted);
      if (signal.aborted) return;
      const now = this.store.now();
      slots = slots.filter((slot) => slot >= now - this.lateness);
      const due = Math.min(this.wanted, slots.filter((slot) => slot <= now).length);
      if (due > 0) {
        slots.splice(0, due);
        this.wanted -= due;
        grant(due);
      } else if (slots[0] === undefined) slots = await this.reserve();
      else await pause(slots[0] - now, signal);
    }
  }

  /** Slots that have only just passed unused come along for free, which spares a fast run a write for every call. */
  private reserve(): Promise<number[]> {
    const where = { id: this.executionId };
    return this.store.write(async (db) => {
      const select = { id: true, nextPermitAt: true };
      const { nextPermitAt } = await db.findOneOrFail(ExecutionRecord, { select, where, ...this.store.forUpdate });
      const now = this.store.now();
      const first = Math.max(nextPermitAt, now - Math.floor(this.lateness / 2 / this.interval) * this.interval);
      const passed = Math.floor((now - first) / this.interval) + 1;
      const count = Math.max(passed, Math.min(this.wanted, Math.ceil(RESERVE_AHEAD_MS / this.interval)));
      await db.update(ExecutionRecord, where, { nextPermitAt: first + count * this.interval });
      return Array.from({ length: count }, (_, i) => first + i * this.interval);
    });
  }
}
