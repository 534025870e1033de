import { usualKeySeed } from '#rows/key-seed';
import { kindOf } from '#job/kinds/kinds';
import type { RowSet } from '../datasets/row-set';
import type { FullPlan } from '../executions/executions';
import { partitionRanges } from '../partitioning/partition-plan';
import type { Followed } from './follow-rows';
import { hasRequestChanged, managesKeys, wasOnlyRefused } from './key-rules';
import { NewMarks, type Mark } from '../executions/marks';
import type { RowMarks } from '../executions/row-marks';

/** Turns the marks of one try into those of the next, row by row. This is where keys are decided. */
export class Succession {
  readonly next: NewMarks;
  exemptRejects = 0;
  private readonly requestChanged: boolean;
  private readonly batchesResized: boolean;
  private readonly callsHaveSteps: boolean;

  constructor(
    private readonly marks: RowMarks,
    before: FullPlan,
    private readonly plan: FullPlan,
    private readonly results: Record<'succeeded' | 'rejected' | 'wasRejected', RowSet>,
    private readonly redrive: boolean,
  ) {
    const starts = partitionRanges(plan.rows.total, plan.job.partition).map(({ first }) => first);
    this.next = new NewMarks(new Set(starts));
    this.callsHaveSteps = kindOf(before.job).callsHaveSteps;
    this.requestChanged = hasRequestChanged(before, plan);
    this.batchesResized = before.job.batch?.size !== plan.job.batch?.size;
  }

  /** The rows that have not succeeded and may have taken effect. */
  uncertain(): Set<number> {
    return new Set(this.marks.rows().filter((row) => this.isUncertain(row) && !this.results.succeeded.has(row)));
  }

  /** `followed` is given for an uncertain row if the input has changed. */
  carry(row: number, followed?: Followed): void {
    const place = followed ? followed.now?.number : row;
    if (place === undefined || place > this.plan.rows.total) return;
    this.carryKey(row, place, followed);
    this.carryDoubt(row, place);
    this.carryExemption(row, place);
    // A late failure is rejected at delivery, so it is kept in case the earlier try ended before that.
    if (this.results.succeeded.has(place)) this.keep('FAILED_LATE', row, place, this.marks.lateFailures.get(row));
    if (this.redrive && this.results.wasRejected.has(row)) this.next.add('REDRIVEN', place);
    else if (!this.results.succeeded.has(place)) this.keep('REDRIVEN', row, place);
  }

  private carryKey(row: number, place: number, followed?: Followed): void {
    const { marks, next, plan } = this;
    if (!managesKeys(plan.job)) {
      // A row that has only moved goes on with the run that it has.
      if (followed?.now && usualKeySeed(followed.was) !== usualKeySeed(followed.now)) return;
      this.keep('PINNED', row, place, marks.pinOf(row));
      return this.keep('RENEWED', row, place, marks.saltOf(row));
    }
    if (followed?.now) {
      const seed = marks.keySeed(followed.was);
      if (seed !== usualKeySeed(followed.now)) next.add('PINNED', place, seed);
      return;
    }
    const isDue = (this.redrive || this.requestChanged) && !this.results.succeeded.has(row);
    if (isDue && wasOnlyRefused(marks, row) && !this.isUncertain(row)) return next.add('RENEWED', row, plan.history);
    this.keep('PINNED', row, row, marks.pinOf(row));
    this.keep('RENEWED', row, row, marks.saltOf(row));
    this.keep('REFUSED', row, row);
    this.keep('UNRECORDED', row, row);
  }

  private carryDoubt(row: number, place: number): void {
    const { marks, next, results } = this;
    if (this.isUncertain(row)) next.add('UNCERTAIN', place);
    const leftInDoubt = marks.has('LEFT_IN_DOUBT', row);
    if (leftInDoubt && !this.plan.job.atMostOnce) next.add('REPEATED', place);
    else this.keep('REPEATED', row, place);
    const isDue = !results.succeeded.has(place) && !results.rejected.has(place);
    if (this.batchesResized && isDue && this.isUncertain(row)) next.add('REBATCHED', place);
    else this.keep('REBATCHED', row, place);

    // An edit to the job or the input gives rejected rows another chance, which `atMostOnce` leaves to a redrive.
    const reopened = !this.redrive && results.wasRejected.has(row) && !results.rejected.has(place);
    const mustNotBeCalled = this.plan.job.atMostOnce && (leftInDoubt || (reopened && marks.has('UNCERTAIN', row)));
    if (this.isLost(row) || mustNotBeCalled) next.add('SENT', place);
  }

  /** A row outside the failure budget stays outside in a redrive, or failing again would fail a completed run. */
  private carryExemption(row: number, place: number): void {
    const isRejected = this.results.rejected.has(place);
    if (!this.marks.has('EXEMPT', row) || (this.requestChanged && !isRejected)) return;
    this.next.add('EXEMPT', place);
    if (isRejected) this.exemptRejects++;
  }

  private keep(mark: Mark, row: number, place: number, value?: string): void {
    if (this.marks.has(mark, row)) this.next.add(mark, place, value);
  }

  private isUncertain(row: number): boolean {
    const mayBePartlyDone = this.callsHaveSteps && this.marks.has('REFUSED', row);
    return this.marks.has('UNCERTAIN', row) || this.isLost(row) || mayBePartlyDone;
  }

  /** Whether a crash may have lost its result. */
  private isLost(row: number): boolean {
    return this.marks.has('SENT', row) && !this.results.succeeded.has(row) && !this.results.wasRejected.has(row);
  }
}
