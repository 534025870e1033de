import type { ProcessResponse } from '#contracts/batch_processor';
import { decodeRow, rowNumber, type EncodedRow } from '#platform/rows/block';
import { encodeReject } from '#platform/rows/reject';
import { Bell, onAbort } from '#platform/waiting';
import type { Claim, Commit } from '../checkpoints/claims';
import type { Ledger } from '../checkpoints/ledger';
import { insertBlocks } from '../datasets/blocks';
import type { Datasets } from '../datasets/datasets';
import type { RowRange } from '../datasets/row-set';
import type { Batches, BatchSummary } from './batches';
import { recordSteps } from './record-steps';

const MAX_CHARS = 8 << 20;
const MAX_DELAY_MS = 250;

/**
 * Commits a script's steps in order. A script calls nothing, so a crash repeats nothing that anyone could notice:
 * the buffer only bounds memory, and a checkpoint waits a little for half of it to be answered.
 */
export class ScriptLedger implements Ledger {
  readonly resume: Ledger['resume'] = {};
  private readonly changed = new Bell();
  private steps: ProcessResponse[] = [];
  /** The groups of rows that are sent and not yet wholly committed. */
  private buffered: (RowRange & { chars: number })[] = [];
  private answeredThrough = 0;
  private committedThrough = 0;
  private ended = false;
  /** A step was not kept, so the state of every later one is wrong. */
  private broken = false;

  constructor(
    private readonly claim: Claim,
    private readonly commit: Commit,
    private readonly datasets: Datasets,
    private readonly batches: Batches,
  ) {}

  /** Finishes what the last attempt left half done, after which the rows with no result are the partition's tail. */
  async recover(partition: RowRange): Promise<this> {
    const { outputDataset, rejectsDataset } = this.claim.plan;
    const done = await this.datasets.rowSet([outputDataset, rejectsDataset], partition);
    for await (const batch of this.batches.of(outputDataset, partition)) {
      if (batch.status === 'CANCELLED' && !done.has(batch.lastRow)) await this.rejectRows(batch);
      if (batch.status === 'OPEN') this.resume.batch = await this.batches.get(outputDataset, batch.firstRow);
    }
    return this;
  }

  async *admit(rows: EncodedRow[], signal: AbortSignal): AsyncGenerator<EncodedRow[]> {
    using _ = onAbort(signal, () => this.changed.ring());
    for (let next = 0; next < rows.length;) {
      await this.changed.until(() => this.room() > 0 || signal.aborted);
      if (signal.aborted) return;
      const group = rows.slice(next, (next += this.room()));
      const [first, last] = [rowNumber(group[0]!), rowNumber(group.at(-1)!)];
      this.answeredThrough ||= first - 1;
      this.buffered.push({ first, last, chars: group.reduce((sum, row) => sum + row.length, 0) });
      yield group;
    }
  }

  add(step: ProcessResponse): number {
    const before = this.answeredThrough;
    this.answeredThrough = step.batch?.lastRow ?? before;
    this.steps.push(step);
    this.changed.ring();
    return this.answeredThrough - before;
  }

  end(): void {
    this.ended = true;
    this.changed.ring();
  }

  async run(): Promise<void> {
    while (!this.broken) {
      await this.changed.until(() => this.steps.length > 0 || this.ended);
      if (this.steps.length === 0) return;
      await this.gather();
      for (const batch of await this.checkpoint(this.steps.splice(0))) {
        if (batch.status === 'CANCELLED') await this.rejectRows(batch);
        this.committedThrough = batch.lastRow;
      }
      this.buffered = this.buffered.filter(({ last }) => last > this.committedThrough);
      this.changed.ring();
    }
  }

  private async gather(): Promise<void> {
    let overdue = false;
    using _ = setTimeout(() => {
      overdue = true;
      this.changed.ring();
    }, MAX_DELAY_MS);
    const halfAnswered = (): boolean => 2 * ((this.buffered.at(-1)?.last ?? 0) - this.answeredThrough) <= this.held();
    await this.changed.until(() => this.ended || overdue || halfAnswered());
  }

  /** Returns the batches of the steps that were kept. */
  private async checkpoint(steps: ProcessResponse[]): Promise<BatchSummary[]> {
    let kept = 0;
    await this.commit(async (execution, db) => {
      kept = await recordSteps(this.claim, steps, execution, db);
    });
    this.broken = kept < steps.length;
    return steps.slice(0, kept).flatMap(({ batch }) => batch ?? []);
  }

  /** A page at a time, since a batch may be the whole of a large file. */
  private async rejectRows({ firstRow, lastRow, reason }: BatchSummary): Promise<void> {
    const { inputDataset, rejectsDataset } = this.claim.plan;
    const done = await this.datasets.rowSet([rejectsDataset], { first: firstRow, last: lastRow });
    for await (const rows of this.datasets.rowsExcept(inputDataset, done)) {
      const rejects = rows.map((row) => encodeReject(decodeRow(row), { code: 'BATCH_CANCELLED', message: reason }));
      await this.commit(async (execution, db) => {
        await insertBlocks(db, rejectsDataset, [rejects]);
        execution.rejected += rejects.length;
        execution.cancelled += rejects.length;
      });
    }
  }

  /** How many rows are sent and not yet committed. */
  private held(): number {
    const [oldest, newest] = [this.buffered[0], this.buffered.at(-1)];
    return oldest && newest ? newest.last - Math.max(oldest.first - 1, this.committedThrough) : 0;
  }

  private room(): number {
    const chars = this.buffered.reduce((sum, group) => sum + group.chars, 0);
    return chars < MAX_CHARS ? (this.claim.plan.job.script?.threadBuffer ?? 0) - this.held() : 0;
  }
}
