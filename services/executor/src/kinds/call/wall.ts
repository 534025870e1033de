import { In, type EntityManager } from 'typeorm';
import type { InputFile } from '#contracts/dataset';
import { withFullStop } from '#platform/errors';
import { decodeReject } from '#rows/reject';
import { lineOf } from '#rows/places';
import { BlockRecord } from '../../datasets/records';
import type { ExecutionRecord, Refusals } from '../../executions/records';
import { record } from '../../executions/transitions';
import type { NewMarks } from '../../executions/marks';
import type { RowMarks } from '../../executions/row-marks';
import { firstRowOf, type Checkpoint, type Rejection } from './checkpoint';

/** A run whose calls are all refused is stopped if it has at least this many rows. */
const FEWEST_ROWS = 10;
/** The execution's row is rewritten at every checkpoint, so it remembers no more than this many calls. */
const MOST_REMEMBERED = 1000;

/**
 * One 403 or 5xx is a bad row, but a wall of them is an outage, such as an expired token or a broken deploy. They are
 * committed as rejects when they come, and taken back or moved outside the budget once they turn out to be a wall.
 */
export class Wall {
  /** The checkpoint's refusals that no other answer has followed. */
  private readonly latest: Rejection[];
  private readonly refusals: Refusals;

  constructor(
    private readonly execution: ExecutionRecord,
    private readonly checkpoint: Checkpoint,
    private readonly limit: number,
    private readonly files: InputFile[],
    marks: RowMarks,
  ) {
    const { succeeded, failures, refusalsInARow } = checkpoint;
    const refused = failures.filter(({ kind }) => kind === 'REPEATABLE' || kind === 'SERVER_ERROR');
    const isWall = execution.refusals?.isWall ?? false;
    const isBroken = !isWall && (succeeded.length > 0 || failures.some(({ kind }) => kind === 'BAD_ROW'));
    const inARow = isWall ? refused : refused.slice(Math.max(0, refused.length - refusalsInARow));
    this.latest = inARow.filter((failure) => !marks.has('REDRIVEN', firstRowOf(failure)));
    const { count, charged } = (!isBroken && execution.refusals) || { count: 0, charged: [] };
    this.refusals = { count: count + this.latest.length, isWall, charged };
  }

  /** If the refusals are a wall, ends the try and accounts for them. Returns the failures that are left to charge. */
  async settle(db: EntityManager, marks: NewMarks): Promise<Rejection[]> {
    const { execution, refusals, latest, checkpoint } = this;
    refusals.isWall ||= latest.length > 0 && (refusals.count >= this.limit || this.areAllCalls());
    if (!refusals.isWall) return checkpoint.failures;

    const calls = [...refusals.charged, ...latest.map(summaryOf)];
    if (calls.length === 0) return checkpoint.failures;
    const takenBack = calls.filter(({ repeatable }) => repeatable);
    const keptRows = rowCount(calls) - rowCount(takenBack);
    await db.delete(BlockRecord, {
      dataset: execution.rejectsDataset,
      firstRow: In(takenBack.map(({ firstRow }) => firstRow)),
    });
    const kept = calls.filter(({ repeatable }) => !repeatable).map(({ firstRow }) => firstRow);
    for (const { spans } of await db.findBy(BlockRecord, { dataset: execution.rejectsDataset, firstRow: In(kept) })) {
      for (const [first, last] of spans) for (let row = first; row <= last; row++) marks.add('EXEMPT', row);
    }
    execution.rejected += keptRows - rowCount(refusals.charged);
    execution.exemptRejects += keptRows;
    refusals.charged = [];
    if (latest.length > 0) record(execution, { type: 'fail', message: this.describe(keptRows > 0), outage: true });
    return checkpoint.failures.filter((failure) => !latest.includes(failure));
  }

  /** `charged` are the checkpoint's failures that the budget has taken. */
  remember(charged: Rejection[]): void {
    const { refusals } = this;
    const added = this.latest.filter((failure) => charged.includes(failure)).map(summaryOf);
    refusals.charged = [...refusals.charged, ...added].slice(-MOST_REMEMBERED);
    this.execution.refusals = refusals.count > 0 ? refusals : null;
  }

  private areAllCalls(): boolean {
    const { total, succeeded, rejected } = this.execution;
    const refusedRows = rowCount(this.refusals.charged) + rowCount(this.latest);
    const isLast = rejected + rowCount(this.checkpoint.failures) === total;
    return succeeded === 0 && isLast && refusedRows >= FEWEST_ROWS;
  }

  private describe(someAreRejected: boolean): string {
    const { count } = this.refusals;
    const reject = decodeReject(this.latest.at(-1)!.rejects[0]!);
    const { code, message } = reject;
    const which = count >= this.limit ? `${count} calls in a row` : 'every call';
    const rows = someAreRejected
      ? 'Rows that got a server error may have taken effect, so they are rejected, and a redrive sends them again.'
      : 'Their rows stay unprocessed.';
    const advice = count >= this.limit ? ' If the rows are at fault, raise maxRefusalsInARow.' : '';
    return `The service refused ${which}, line ${lineOf(reject, this.files)} with ${code}: ${withFullStop(message)} ${rows}${advice}`;
  }
}

function summaryOf(failure: Rejection): Refusals['charged'][number] {
  return { firstRow: firstRowOf(failure), rows: failure.rows, repeatable: failure.kind === 'REPEATABLE' };
}

function rowCount(calls: { rows: number }[]): number {
  return calls.reduce((sum, { rows }) => sum + rows, 0);
}
