import { Mutex } from 'async-mutex';
import type { ProcessResponse } from '#contracts/batch_processor';
import type { Cost, Job } from '#contracts/job';
import { millis } from '#platform/durations';
import { amount, isSpent } from '#job/jobs/spending';
import { Wakeup, onAbort } from '#platform/waiting';
import type { Edit } from '../executions/executions';
import type { ExecutionRecord } from '../executions/records';
import { record } from '../executions/transitions';
import type { Commit } from '../checkpoints/claims';
import { LATENESS, SPACING } from './pacer';
import { charge, noCharges } from '../executions/spending';

/** Calls that cost less than was expected give time back, so a partition that waits looks again this often. */
const LOOK_AGAIN_MS = 250;
const NO_RESULTS = { isProgress: false };

/**
 * Adds what one partition's replies cost to the run's total, and lets its calls start while the job's `cost` allows.
 * A call starts only once the cost of all the partition's earlier replies is in the store. So the total can pass
 * `cost.max` by no more than the calls in flight, on however many machines.
 *
 * Under `cost.rateLimit`, each unit of cost takes up a share of time. A call reserves that of an average call, and
 * the difference is settled when it ends.
 */
export class CostMeter {
  /** What no checkpoint has yet taken along. */
  private charges = noCharges();
  /** The cost that each call under way has reserved. */
  private readonly reserved: number[] = [];
  private wanted = 0;
  private readonly changed = new Wakeup();
  private readonly turn = new Mutex();
  private readonly periodMs: number;
  private readonly msPerUnit: number;

  constructor(
    private readonly cost: Cost,
    ratePeriod: Job['ratePeriod'],
    private readonly checkpoint: Commit,
    private readonly clock: { now(): number },
  ) {
    this.periodMs = millis(ratePeriod);
    this.msPerUnit = cost.rateLimit > 0 ? (this.periodMs / cost.rateLimit) * SPACING : 0;
  }

  /** Makes a checkpoint that takes the charges along, so that no result is stored without its cost. */
  readonly commit: Commit = (edit, options) =>
    this.turn.runExclusive(() => this.checkpoint(this.charging(edit), options));

  observe({ cost, repliesWithCost, successesWithoutCost, callSeconds, permitsWanted }: ProcessResponse): void {
    this.charges.cost += cost;
    this.charges.replies += repliesWithCost;
    this.charges.successesWithout += successesWithoutCost;
    this.release(callSeconds.length);
    this.wanted += permitsWanted;
    this.changed.wake();
  }

  /** Grants permits until the signal aborts, and then stores what is left to store. */
  async run(grant: (permits: number) => void, signal: AbortSignal): Promise<void> {
    using _ = onAbort(signal, () => this.changed.wake());
    for (;;) {
      await this.changed.until(() => this.wanted > 0 || signal.aborted);
      if (signal.aborted) break;
      const { wanted } = this;
      let [permits, waitMs, each] = [0, LOOK_AGAIN_MS, 0];
      await this.commit((execution) => ({ permits, waitMs, each } = this.admit(execution, wanted)), NO_RESULTS);
      if (this.msPerUnit > 0) this.reserved.push(...Array<number>(permits).fill(each));
      this.wanted -= permits;
      if (permits > 0) grant(permits);
      else await this.changed.untilAtMost(Math.min(waitMs, LOOK_AGAIN_MS), () => this.hasCharges || signal.aborted);
    }
    this.release(Infinity);
    if (this.hasCharges) await this.commit(() => {}, NO_RESULTS);
  }

  private get hasCharges(): boolean {
    return Object.values(this.charges).some((amount) => amount > 0);
  }

  private release(calls: number): void {
    for (const cost of this.reserved.splice(0, calls)) this.charges.released += cost;
  }

  private charging(edit: Edit): Edit {
    const { charges } = this;
    this.charges = noCharges();
    return (execution, db) => {
      charge(execution, charges);
      execution.costPaidUntil += (charges.cost - charges.released) * this.msPerUnit;
      return edit(execution, db);
    };
  }

  /** How many calls may start now and what each has reserved, or else how long to wait. */
  private admit(execution: ExecutionRecord, wanted: number): { permits: number; waitMs: number; each: number } {
    const spending = execution.report.cost!;
    if (isSpent(spending)) {
      const spent = `It has reached its cost limit of ${amount(spending.max)} ${spending.of}.`;
      record(execution, { type: 'stop', cause: 'UNSPECIFIED', message: `${spent} Raise cost.max to let it go on.` });
    }
    if (execution.state !== 'RUNNING') return { permits: 0, waitMs: Infinity, each: 0 };
    if (this.msPerUnit === 0) return { permits: wanted, waitMs: 0, each: 0 };

    const now = this.clock.now();
    const from = Math.max(execution.costPaidUntil, now - (this.periodMs * LATENESS) / 2);
    // Until a reply shows what a call costs, it may be all that a period allows.
    const each = spending.replies > 0 ? spending.total / spending.replies : this.cost.rateLimit;
    const eachMs = each * this.msPerUnit;
    const permits = from > now ? 0 : Math.min(wanted, eachMs > 0 ? Math.floor((now - from) / eachMs) + 1 : wanted);
    execution.costPaidUntil = from + permits * eachMs;
    return { permits, waitMs: from - now, each };
  }
}
