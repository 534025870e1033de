import { ProcessResponse, ScriptBatch as Segment, type ProcessRequest_Open } from '#contracts/batch_processor';
import { joinBlock } from '#rows/block';
import { encodeReject } from '#rows/reject';
import type { RowBytes } from '#rows/row-bytes';
import { RowConsumer, type Answered } from './row-consumer';
import { samplesOf } from './samples';
import type { ScriptHost } from './script-host';

export type Step = ProcessResponse & { batch: Segment };

/**
 * Takes a script through the segments of one partition. A segment is what the manual and the contract call a script's
 * batch. Each step answers some rows of one segment and carries the state that they led to, so whichever steps get
 * committed, the saved state is that of exactly the committed rows.
 */
export class SegmentRunner {
  /** The partition has ended, or a failure has gone beyond the budget. */
  finished = false;
  private readonly initialState: string;
  private readonly consumer: RowConsumer;
  private segment: Segment | undefined;
  /** The rows at which a segment must end, the nearest last. */
  private readonly ends: number[];
  private failures = 0;
  private failuresBeforeSegment = 0;
  private samples = 0;

  constructor(
    private readonly script: ScriptHost,
    private readonly open: ProcessRequest_Open,
  ) {
    this.consumer = new RowConsumer(script, open);
    // The last of the borders is the partition's, which `lastRow` puts off while more rows are to come.
    this.ends = [...(open.borders?.ends.slice(0, -1) ?? []), open.lastRow].reverse();
    script.call('initialize');
    this.initialState = script.save();
    this.segment = open.batch;
    if (open.batch) script.restore(open.batch.state);
  }

  /** Answers the rows up to the returned segment's `lastRow`, which is at least the first of them. */
  step(rows: RowBytes): Step {
    const { number } = rows.row(0);
    while (this.ends.at(-1)! < number) this.ends.pop();
    const end = this.ends.at(-1)!;
    const step = this.advance(end - number + 1 < rows.length ? rows.first(end - number + 1) : rows, end);
    const { status, lastRow } = step.batch;
    this.segment = status === 'OPEN' ? step.batch : undefined;
    if (lastRow === this.open.lastRow) this.script.call('deinitialize');
    this.finished = lastRow === this.open.lastRow || this.failures > this.open.failuresAllowed;
    return step;
  }

  private advance(rows: RowBytes, end: number): Step {
    let { segment } = this;
    if (!segment) {
      this.failuresBeforeSegment = this.failures;
      this.script.restore(this.initialState);
      const { cancelled } = this.script.call('beginBatch');
      segment = Segment.create({ firstRow: rows.row(0).number, status: 'OPEN', state: this.saveState() });
      if (cancelled !== undefined) return this.cancel(segment, end, cancelled);
    }

    const consumed = this.consumer.answer(rows, segment, this.open.failuresAllowed - this.failures);
    const { endHinted, cancelled, routing } = consumed;
    const last = consumed.rows.row(consumed.rows.length - 1);
    // The state is saved even if the segment ends here, so that one that cannot be saved fails small inputs too.
    const saved = this.saveState();
    if (cancelled !== undefined) return this.cancel(segment, endHinted ? last.number : end, cancelled);

    const results = this.responseTo(consumed);
    segment = { ...segment, lastRow: last.number, routes: routing.routes };
    if (!endHinted && last.number < end) return { ...results, batch: { ...segment, state: saved } };

    if (this.open.job?.script?.training) {
      // A last row that fails beyond the budget is not committed, and must not be hidden by what `endTraining` does.
      const state = this.failures > this.open.failuresAllowed ? '' : this.script.endTraining();
      return { ...results, batch: { ...segment, status: 'COMMITTED', state } };
    }

    const { routed, ...drain } = this.script.call('drain');
    const reason = drain.cancelled ?? this.script.call('endBatch').cancelled;
    if (reason !== undefined) return this.cancel(segment, last.number, reason);
    this.script.call('commit');
    const drained = routing.encodeDrained(last, routed);
    return { ...results, batch: { ...segment, status: 'COMMITTED', state: '', drained } };
  }

  /** A script with module state never resumes, so its state is not saved. */
  private saveState(): string {
    return this.open.binding?.moduleState ? '' : this.script.save();
  }

  private cancel({ firstRow }: Segment, lastRow: number, reason: string): Step {
    this.script.call('cancelBatch');
    this.script.call('rollback');
    this.failures = this.failuresBeforeSegment;
    return {
      ...ProcessResponse.create(),
      batch: Segment.create({ firstRow, lastRow, status: 'CANCELLED', reason }),
    };
  }

  private responseTo(consumed: Answered): ProcessResponse {
    const { rows, failures, succeeded } = consumed;
    const failed = [...failures].map(([index, failure]) => encodeReject(rows.row(index), failure));
    const samples = samplesOf(consumed, this.open.samples - this.samples, this.open);
    this.failures += failed.length;
    this.samples += samples.length;
    return ProcessResponse.create({ succeeded, failed: joinBlock(failed), samples });
  }
}
