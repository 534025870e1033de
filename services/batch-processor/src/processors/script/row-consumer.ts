import type { ProcessRequest_Open, ScriptBatch as Segment } from '#contracts/batch_processor';
import type { RowBytes } from '#rows/row-bytes';
import { Routing } from './routing';
import type { Consumed, ScriptHost } from './script-host';

export interface Answered extends Consumed {
  /** The results of the rows that have not failed, as a block. */
  succeeded: Buffer;
  routing: Routing;
}

/**
 * Has a script consume the rows of one step. A failure beyond the budget is never committed, so it must be a step of
 * its own, and the step before it must end with the row before it.
 */
export class RowConsumer {
  /** That failure, where a script with module state has consumed its row along with earlier ones. */
  private heldBack: Omit<Consumed, 'rows'> | undefined;

  constructor(
    private readonly script: ScriptHost,
    private readonly open: ProcessRequest_Open,
  ) {}

  /** Answers at least the first of the rows. */
  answer(rows: RowBytes, segment: Segment, failuresAllowed: number): Answered {
    const logged = this.script.log.length;
    let consumed = this.heldBack ? { ...this.heldBack, rows: rows.first(1) } : this.script.consume(rows);
    this.heldBack = undefined;
    const beyond = [...consumed.failures.keys()][failuresAllowed];
    const fitting = beyond === undefined ? consumed.rows.length : Math.max(1, beyond);
    const overshot = fitting < consumed.rows.length;
    if (overshot && this.open.binding?.moduleState) consumed = this.cut(consumed, fitting, beyond!);

    const routing = new Routing(segment.routes, this.open.columns);
    const succeeded = fitting === consumed.rows.length && this.script.resultsOf(consumed, routing);
    if (succeeded) return { ...consumed, succeeded, routing };
    // The state of a stateless script will be committed, so it goes back and sees only the rows of the step.
    this.script.log.length = logged;
    this.script.restore(segment.state);
    return this.answer(rows.first(fitting), segment, failuresAllowed);
  }

  /**
   * Module state cannot go back. It may have seen too many rows, which does no harm: the partition stops at the
   * failure, and then runs again from its start.
   */
  private cut(consumed: Consumed, count: number, beyond: number): Consumed {
    const { rows, failures, endHinted, cancelled } = consumed;
    // Only the last row can have ended or cancelled the segment.
    const noTurn = { endHinted: false, cancelled: undefined };
    const turn = beyond === rows.length - 1 ? { endHinted, cancelled } : noTurn;
    if (beyond > 0) this.heldBack = { ...turn, failures: new Map([[0, failures.get(beyond)!]]), routed: [] };
    return {
      ...consumed,
      ...noTurn,
      rows: rows.first(count),
      failures: new Map([...failures].filter(([row]) => row < count)),
    };
  }
}
