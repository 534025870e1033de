import type { ProcessResponse } from '#contracts/batch_processor';
import { decodeRow } from '#rows/block';
import { encodeReject } from '#rows/reject';
import { Wakeup, onAbort } from '#platform/waiting';
import type { Claim, Commit } from '../../checkpoints/claims';
import type { Admitted, Ledger } from '../../checkpoints/ledger';
import { insertBlocks, sliceRows } from '../../datasets/blocks';
import type { DatasetReader } from '../../datasets/dataset-reader';
import { ALL_ROWS, type RowRange } from '../../datasets/row-set';
import type { Segments, SegmentSummary } from '../../datasets/routes/segments';
import { recordSteps } from './record-steps';
import { withdraw } from './withdrawing';

const MAX_BYTES = 8 << 20;
const MAX_DELAY_MS = 250;

/**
 * Commits a script's steps in order. A script has no side effects, so repeating rows after a crash is harmless, and
 * `threadBuffer` only bounds memory. A checkpoint waits briefly until half of the rows that were sent are answered.
 */
export class ScriptLedger implements Ledger {
  readonly resume: Ledger['resume'] = {};
  readonly startsOver: boolean;
  failuresAllowed?: number;
  private readonly commit: Commit;
  private readonly changed = new Wakeup();
  private steps: ProcessResponse[] = [];
  /** The groups of rows that are sent and not yet wholly committed. */
  private buffered: { last: number; bytes: number }[] = [];
  private tail = ALL_ROWS;
  private answeredThrough = 0;
  private committedThrough = 0;
  private ended = false;
  /** Set once a step could not be committed. Later steps build on its state, so none of them is committed either. */
  private broken = false;

  constructor(
    private readonly claim: Claim,
    commit: Commit,
    private readonly reader: DatasetReader,
    private readonly segments: Segments,
  ) {
    this.startsOver = claim.plan.binding.moduleState !== undefined;
    // Rows that a crash would undo are no progress. Otherwise a row that kills its worker would be run for ever.
    this.commit = (edit) => commit(edit, { isProgress: !this.startsOver });
  }

  /**
   * Finishes or undoes what the last attempt left half done, so that all rows with no result come after the others.
   * @param wanted the part of the partition that this try is for.
   */
  async recover(partition: RowRange, wanted: RowRange): Promise<this> {
    const { outputDataset, rejectsDataset } = this.claim.plan;
    const done = await this.reader.rowSet([outputDataset, rejectsDataset], partition);
    const [firstMissing] = done.missing(wanted);
    if (this.startsOver && firstMissing !== undefined) {
      this.failuresAllowed = await withdraw(this.claim, this.commit, this.reader, this.segments);
      return this.startAt(partition.first, wanted);
    }
    for await (const segment of this.segments.of(outputDataset, partition)) {
      if (segment.status === 'OPEN') this.resume.batch = await this.segments.get(outputDataset, segment.firstRow);
      if (segment.status !== 'CANCELLED' || done.has(segment.lastRow)) continue;
      await this.rejectRows(segment);
      done.add(segment.firstRow, segment.lastRow);
    }
    const [first = Infinity] = done.missing(wanted);
    return this.startAt(first, wanted);
  }

  private startAt(first: number, wanted: RowRange): this {
    this.tail = { first, last: wanted.last };
    this.answeredThrough = this.committedThrough = first - 1;
    return this;
  }

  async *admit(signal: AbortSignal): AsyncGenerator<Admitted> {
    if (this.tail.first > this.tail.last) return;
    using _ = onAbort(signal, () => this.changed.wake());
    for await (const stored of this.reader.stretch(this.claim.plan.inputDataset, this.tail)) {
      for (let next = stored.first; next <= stored.last;) {
        await this.changed.until(() => this.room() > 0 || signal.aborted);
        if (signal.aborted) return;
        const { first, last, data } = sliceRows(stored, { first: next, last: next + this.room() - 1 });
        this.buffered.push({ last, bytes: data.length });
        next = last + 1;
        yield { block: data, rows: next - first };
      }
    }
  }

  add(step: ProcessResponse): number {
    const before = this.answeredThrough;
    this.answeredThrough = step.batch?.lastRow ?? before;
    this.steps.push(step);
    this.changed.wake();
    return this.answeredThrough - before;
  }

  end(): void {
    this.ended = true;
    this.changed.wake();
  }

  async run(): Promise<void> {
    while (!this.broken) {
      await this.changed.until(() => this.steps.length > 0 || this.ended);
      if (this.steps.length === 0) return;
      await this.changed.untilAtMost(MAX_DELAY_MS, () => this.ended || this.isHalfAnswered());
      for (const segment of await this.checkpoint(this.steps.splice(0))) {
        if (segment.status === 'CANCELLED') await this.rejectRows(segment);
        this.committedThrough = segment.lastRow;
      }
      this.buffered = this.buffered.filter(({ last }) => last > this.committedThrough);
      this.changed.wake();
    }
  }

  private isHalfAnswered(): boolean {
    return 2 * ((this.buffered.at(-1)?.last ?? 0) - this.answeredThrough) <= this.held();
  }

  /** Returns the segments of the steps that were kept. */
  private async checkpoint(steps: ProcessResponse[]): Promise<SegmentSummary[]> {
    let kept = 0;
    await this.commit(async (execution, db) => {
      kept = await recordSteps(this.claim, steps, execution, db);
    });
    this.broken = kept < steps.length;
    return steps.slice(0, kept).flatMap((step) => step.batch ?? []);
  }

  /** A page at a time, since a segment may be the whole of a large file. */
  private async rejectRows({ firstRow, lastRow, reason }: SegmentSummary): Promise<void> {
    const { inputDataset, rejectsDataset } = this.claim.plan;
    const done = await this.reader.rowSet([rejectsDataset], { first: firstRow, last: lastRow });
    for await (const rows of this.reader.rowsExcept(inputDataset, done)) {
      const rejects = rows.map((row) => encodeReject(decodeRow(row), { code: 'BATCH_CANCELLED', message: reason }));
      await this.commit(async (execution, db) => {
        await insertBlocks(db, rejectsDataset, [rejects]);
        execution.rejected += rejects.length;
        execution.exemptRejects += rejects.length;
      });
    }
  }

  /** How many rows are sent and not yet committed. */
  private held(): number {
    return (this.buffered.at(-1)?.last ?? this.committedThrough) - this.committedThrough;
  }

  private room(): number {
    const bytes = this.buffered.reduce((sum, group) => sum + group.bytes, 0);
    return bytes < MAX_BYTES ? (this.claim.plan.job.script?.threadBuffer ?? 0) - this.held() : 0;
  }
}
