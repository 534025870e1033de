import type { InputFile } from '#contracts/dataset';
import type { Batch, BatchQueue } from './batch-queue';
import type { PendingCall } from './pending-call';
import type { Service } from './service';
import type { Waits } from './waits';

/** How many further rows are tried while the service seems down: when it is waited for, and when it is not. */
const PROBES = { waiting: 50, failingQuickly: 3 };
/** With no other rows left to try, a service that is reached and keeps failing gets this long before they are blamed. */
const LAST_ROWS_WAIT_MS = 30_000;

/** What a slot is to do next. */
export type Step = { batch: Batch } | { retry: PendingCall } | { blame: PendingCall } | { fault: string };

export interface PartitionState {
  readonly files: InputFile[];
  isCalling(): boolean;
  /** Whether it has been sent its last row. */
  hasAllRows(): boolean;
  /** Whether a call of its run has succeeded, in any try. */
  hasSucceeded(): boolean;
}

/**
 * The calls of a partition that have spent their attempts with nothing served since. Either the service is down or
 * their rows are poison to it, and the rows after them are tried to find out which.
 */
export class StuckCalls {
  private readonly calls: PendingCall[] = [];
  private probes = 0;

  constructor(
    private readonly service: Service,
    private readonly partition: PartitionState,
    private readonly batches: BatchQueue,
    private readonly waits: Waits,
    private readonly halt: AbortSignal,
  ) {}

  get isEmpty(): boolean {
    return this.calls.length === 0;
  }

  add(pending: PendingCall): void {
    this.service.health.noteStuck(pending);
    this.calls.push(pending);
  }

  /**
   * Undefined once no call is stuck, or the partition halts.
   * @param round how many steps in a row this slot has taken here, which makes its waits longer.
   */
  async next(round: number): Promise<Step | undefined> {
    const { health, policy } = this.service;
    for (let rested = round === 0 && this.mayProbe(PROBES.waiting); !this.isEmpty && !this.halt.aborted;) {
      const cleared = this.calls.findIndex((pending) => this.isCleared(pending));
      if (cleared >= 0) {
        this.probes = 0;
        return { retry: this.calls.splice(cleared, 1)[0]! };
      }
      if (this.areLastRowsToBlame()) return { blame: this.calls.shift()! };

      const patienceMs = this.patienceMs - health.downMs;
      if (patienceMs > 0 && rested) return this.probe(PROBES.waiting) ?? { retry: this.calls.shift()! };
      if (patienceMs > 0) {
        await this.rest(Math.min(policy.backoffMs(round), patienceMs));
        rested = true;
      } else if (this.mayProbe(PROBES.failingQuickly)) return this.probe(PROBES.failingQuickly);
      else if (this.partition.isCalling()) await health.changed.next();
      else return { fault: this.describeOutage() };
    }
    return undefined;
  }

  /** Gives them all up, without an outcome. */
  abandon(): PendingCall[] {
    return this.calls.splice(0);
  }

  private get patienceMs(): number {
    return this.partition.hasSucceeded() ? this.service.policy.maxOutageWaitMs : 0;
  }

  private get keepsOrder(): boolean {
    const { partition, concurrency } = this.service.job;
    return partition?.sequential !== undefined && concurrency === 1;
  }

  private isCleared(pending: PendingCall): boolean {
    const { health } = this.service;
    return health.hasServedSinceLatest(pending) || (health.hasServedSince(pending) && !health.seemsDown);
  }

  private mayProbe(limit: number): boolean {
    return !this.keepsOrder && !this.batches.isEmpty && this.probes < limit;
  }

  private probe(limit: number): Step | undefined {
    if (!this.mayProbe(limit)) return undefined;
    this.probes++;
    return { batch: this.batches.poll()! };
  }

  private async rest(ms: number): Promise<void> {
    const first = this.calls[0]!;
    this.waits.begin(first, ms, this.calls.at(-1)!.error?.message);
    await this.service.health.changed.untilAtMost(ms, () => this.halt.aborted || this.isCleared(first));
  }

  /**
   * Whether to reject the stuck rows although there are no later rows to test the service with. Otherwise a row that
   * always fails would block the run for ever when it comes last, or is all that a restart has left.
   */
  private areLastRowsToBlame(): boolean {
    const { health, target } = this.service;
    const { partition, batches } = this;
    if (!partition.hasAllRows() || !batches.isEmpty || !partition.hasSucceeded() || partition.isCalling()) return false;
    if (!target.rowsChooseHost && this.calls.some(({ error }) => error?.kind === 'unsent')) return false;
    if (health.countUnexplained() <= 1) return health.downMs >= Math.min(LAST_ROWS_WAIT_MS, this.patienceMs);
    return !health.hasSucceeded && this.patienceMs > 0 && health.downMs >= LAST_ROWS_WAIT_MS;
  }

  private describeOutage(): string {
    const [first] = this.calls.toSorted((a, b) => a.firstAttempt - b.firstAttempt);
    const { failures, error } = first!;
    const place = first!.placeIn(this.partition.files);
    const tries = failures > 1 ? ` after ${failures} attempts` : '';
    const how = this.patienceMs > 0 ? ' for longer than retry.maxOutageWait' : tries;
    const advice = this.keepsOrder ? ' To try the next row before giving up, leave out partition.sequential.' : '';
    return `The service is unavailable${how}: ${error?.message} (${place})${advice && `.${advice}`}`;
  }
}
