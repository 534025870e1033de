import { ProcessResponse, ScriptBatch, type ProcessRequest_Open } from '#contracts/batch_processor';
import { joinBlock } from '#rows/block';
import { encodeReject } from '#rows/reject';
import type { RowBytes } from '#rows/row-bytes';
import { Routing } from './routing';
import { samplesOf } from './samples';
import type { Consumed, ScriptHost } from './script-host';

export type Step = ProcessResponse & { batch: ScriptBatch };

/**
 * Takes a script through the batches of one partition. Each step answers some rows of one batch and carries the state
 * that they led to, so whichever steps get committed, the saved state is that of exactly the committed rows.
 */
export class BatchRunner {
  /** The partition has ended, or a failure has gone beyond the budget. */
  finished = false;
  private readonly initialState: string;
  private batch: ScriptBatch | undefined;
  private failures = 0;
  private failuresBeforeBatch = 0;
  private samples = 0;

  constructor(
    private readonly script: ScriptHost,
    private readonly open: ProcessRequest_Open,
  ) {
    script.call('initialize');
    this.initialState = script.save();
    this.batch = open.batch;
    if (open.batch) script.restore(open.batch.state);
  }

  /** Answers the rows up to the returned batch's `lastRow`, which is at least the first of them. */
  step(rows: RowBytes): Step {
    const step = this.advance(rows);
    const { status, lastRow } = step.batch;
    this.batch = status === 'OPEN' ? step.batch : undefined;
    if (lastRow === this.open.lastRow) this.script.call('deinitialize');
    this.finished = lastRow === this.open.lastRow || this.failures > this.open.failuresAllowed;
    return step;
  }

  private advance(rows: RowBytes): Step {
    let { batch } = this;
    if (!batch) {
      this.failuresBeforeBatch = this.failures;
      this.script.restore(this.initialState);
      const { cancelled } = this.script.call('beginBatch');
      batch = ScriptBatch.create({ firstRow: rows.row(0).number, status: 'OPEN', state: this.script.save() });
      if (cancelled !== undefined) return this.cancel(batch, this.open.lastRow, cancelled);
    }

    const { routing, ...consumed } = this.consumeWithinBudget(rows, batch);
    const { endHinted, cancelled } = consumed;
    const last = consumed.rows.row(consumed.rows.length - 1);
    // Also where the batch ends, so that a state that cannot be saved fails a small input as it does a large one.
    const saved = this.script.save();
    if (cancelled !== undefined) return this.cancel(batch, endHinted ? last.number : this.open.lastRow, cancelled);

    const results = this.responseTo(consumed, routing);
    batch = { ...batch, lastRow: last.number, routes: routing.routes };
    if (!endHinted && last.number < this.open.lastRow) return { ...results, batch: { ...batch, state: saved } };

    if (this.open.job?.script?.training) {
      // A last row that fails beyond the budget is not committed, and must not be hidden by what `endTraining` does.
      const state = this.failures > this.open.failuresAllowed ? '' : this.script.endTraining();
      return { ...results, batch: { ...batch, status: 'COMMITTED', state } };
    }

    const { routed, ...drain } = this.script.call('drain');
    const reason = drain.cancelled ?? this.script.call('endBatch').cancelled;
    if (reason !== undefined) return this.cancel(batch, last.number, reason);
    this.script.call('commit');
    const drained = routing.encodeDrained(last, routed);
    return { ...results, batch: { ...batch, status: 'COMMITTED', state: '', drained } };
  }

  /**
   * A failure beyond the budget is never committed, so it must be a step of its own. Where one turns up among other
   * rows, the script goes back to the batch's state and consumes only the rows before it, or only that row if it is the first.
   */
  private consumeWithinBudget(rows: RowBytes, batch: ScriptBatch): Consumed & { routing: Routing } {
    const logged = this.script.log.length;
    const routing = new Routing(batch.routes, this.open.columns);
    const consumed = this.script.consume(rows, routing);
    if (consumed) {
      const beyond = [...consumed.failures.keys()][this.open.failuresAllowed - this.failures];
      if (beyond === undefined || consumed.rows.length === 1) return { ...consumed, routing };
      rows = rows.first(Math.max(1, beyond));
    }
    this.script.log.length = logged;
    this.script.restore(batch.state);
    return this.consumeWithinBudget(rows, batch);
  }

  private cancel({ firstRow }: ScriptBatch, lastRow: number, reason: string): Step {
    this.script.call('cancelBatch');
    this.script.call('rollback');
    this.failures = this.failuresBeforeBatch;
    return {
      ...ProcessResponse.create(),
      batch: ScriptBatch.create({ firstRow, lastRow, status: 'CANCELLED', reason }),
    };
  }

  private responseTo(consumed: Consumed, { routes }: Routing): ProcessResponse {
    const { rows, failures, succeeded } = consumed;
    const failed = [...failures].map(([index, failure]) => encodeReject(rows.row(index), failure));
    const samples = samplesOf(consumed, this.open.samples - this.samples, this.open.columns, routes);
    this.failures += failed.length;
    this.samples += samples.length;
    return ProcessResponse.create({ succeeded, failed: joinBlock(failed), samples });
  }
}
