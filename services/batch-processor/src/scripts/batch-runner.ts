import { ProcessResponse, ScriptBatch, type ProcessRequest_Open } from '#contracts/batch_processor';
import type { CallSample } from '#contracts/run';
import { joinBlock, type EncodedRow, type Row } from '#platform/rows/block';
import { objectJson } from '#platform/rows/cell';
import { encodeReject } from '#platform/rows/reject';
import { isFailure, type Outcome } from './outcomes';
import { Routing } from './routing';
import type { ScriptHost } from './script-host';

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
  step(rows: Row[]): Step {
    const step = this.advance(rows);
    const { status, lastRow } = step.batch;
    this.batch = status === 'OPEN' ? step.batch : undefined;
    if (lastRow === this.open.lastRow) this.script.call('deinitialize');
    this.finished = lastRow === this.open.lastRow || this.failures > this.open.failuresAllowed;
    return step;
  }

  private advance(rows: Row[]): Step {
    let { batch } = this;
    if (!batch) {
      this.failuresBeforeBatch = this.failures;
      this.script.restore(this.initialState);
      const { cancelled } = this.script.call('beginBatch');
      batch = ScriptBatch.create({ firstRow: rows[0]!.number, status: 'OPEN', state: this.script.save() });
      if (cancelled !== undefined) return this.cancel(batch, this.open.lastRow, cancelled);
    }

    const { outcomes, endHinted, cancelled } = this.consumeWithinBudget(rows, batch.state);
    const last = rows[outcomes.length - 1]!;
    // Also where the batch ends, so that a state that cannot be saved fails a small input as it does a large one.
    const saved = this.script.save();
    if (cancelled !== undefined) return this.cancel(batch, endHinted ? last.number : this.open.lastRow, cancelled);

    const routing = new Routing(batch.routes, this.open.columns);
    const results = this.resultsOf(rows, outcomes, routing);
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
    const drained = routed.length > 0 ? routing.encode(last.number, last.line, routed) : '';
    return { ...results, batch: { ...batch, status: 'COMMITTED', state: '', drained } };
  }

  /**
   * A failure beyond the budget is never committed, so it must be a step of its own. Where one turns up among other
   * rows, the script goes back to `state` and consumes only the rows before it, or only that row if it is the first.
   */
  private consumeWithinBudget(rows: Row[], state: string): ReturnType<ScriptHost['consume']> {
    const logged = this.script.log.length;
    const turn = this.script.consume(rows);
    let allowed = this.open.failuresAllowed - this.failures;
    const beyond = turn.outcomes.findIndex((outcome) => isFailure(outcome) && --allowed < 0);
    if (beyond < 0 || turn.outcomes.length === 1) return turn;
    this.script.log.length = logged;
    this.script.restore(state);
    return this.consumeWithinBudget(rows.slice(0, Math.max(1, beyond)), state);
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

  private resultsOf(rows: Row[], outcomes: Outcome[], routing: Routing): ProcessResponse {
    const succeeded: EncodedRow[] = [];
    const failed: EncodedRow[] = [];
    const samples: CallSample[] = [];
    outcomes.forEach((outcome, index) => {
      const row = rows[index]!;
      if (isFailure(outcome)) failed.push(encodeReject(row, outcome));
      else succeeded.push(routing.encode(row.number, row.line, outcome));
      if (this.samples++ >= this.open.samples) return;
      samples.push({ line: row.line, request: objectJson(this.open.columns, row.cells), reply: describe(outcome) });
    });
    this.failures += failed.length;
    return ProcessResponse.create({ succeeded: joinBlock(succeeded), failed: joinBlock(failed), samples });
  }
}

function describe(outcome: Outcome): string {
  if (isFailure(outcome)) return `${outcome.code}: ${outcome.message}`;
  const routed = outcome.map(({ layout, cells }) => `${layout.route || 'output'} ${objectJson(layout.keys, cells)}`);
  return routed.join(', ').slice(0, 2000) || 'nothing routed';
}
