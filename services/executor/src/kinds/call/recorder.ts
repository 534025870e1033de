import { In, type EntityManager } from 'typeorm';
import { refusalLimitOf } from '#job/jobs/attempts';
import { decodeReject } from '#rows/reject';
import { insertBlocks } from '../../datasets/blocks';
import { BlockRecord } from '../../datasets/records';
import { failuresOf, type ExecutionRecord } from '../../executions/records';
import { record } from '../../executions/transitions';
import { setWait } from '../../executions/waits';
import { historyOf, NewMarks } from '../../executions/marks';
import type { RowMarks } from '../../executions/row-marks';
import { markSent } from '../../checkpoints/sent-rows';
import { firstRowOf, rowsOf, type Checkpoint, type Rejection } from './checkpoint';
import { addSamples, type Claim, type Commit } from '../../checkpoints/claims';
import { overBudgetMessage } from '../../checkpoints/failure-budget';
import { addToLog } from '../../checkpoints/run-log';
import { LongResults } from './long-results';
import { OutputBlocks } from './output-blocks';
import { Wall } from './wall';

const NO_ANSWERS = 'The service has stopped answering.';

/** Commits each checkpoint of an attempt: the results of calls, their counts and marks, and the charge to the budget. */
export class Recorder {
  private readonly output: OutputBlocks;
  private readonly longResults: LongResults;
  private markedThrough = 0;

  constructor(
    private readonly claim: Claim,
    private readonly marks: RowMarks,
    private readonly commit: Commit,
  ) {
    this.output = new OutputBlocks(claim.plan.outputDataset, claim.plan.binding.openEnded);
    this.longResults = new LongResults(claim);
  }

  /** `sentThrough` is the last row that may be sent once this is committed. */
  async record(checkpoint: Checkpoint, sentThrough: number, isLast: boolean): Promise<void> {
    const { claim } = this;
    const { succeeded, failures, samples, warning, wait } = checkpoint;
    const insertOutput = this.output.add(succeeded, isLast);
    const insertParts = this.longResults.add(checkpoint.parts, succeeded, isLast);
    // One block each, so that any of them can be taken back.
    const rejects = failures.map((failure) => failure.rejects);

    const insertResults = async (db: EntityManager): Promise<void> => {
      await insertParts(db);
      await insertOutput(db);
      await insertBlocks(db, claim.plan.rejectsDataset, rejects);
    };
    const account = async (execution: ExecutionRecord, db: EntityManager): Promise<void> => {
      if (sentThrough > this.markedThrough) await markSent(db, claim, sentThrough);
      await this.accountForFailures(checkpoint, execution, db);
      execution.succeeded += succeeded.length;
      addSamples(execution, samples, claim.plan);
      addToLog(execution, checkpoint.log);
      if (wait) setWait(execution, claim.position, wait);
      const { warnings } = execution.report;
      if (warning && !warnings.includes(warning)) {
        execution.report = { ...execution.report, warnings: [...warnings, warning] };
      }
    };
    await this.commit(account, { unlocked: insertResults, isProgress: succeeded.length + failures.length > 0 });
    this.markedThrough = sentThrough;
  }

  private async accountForFailures(checkpoint: Checkpoint, execution: ExecutionRecord, db: EntityManager) {
    const { plan } = this.claim;
    const marks = new NewMarks().addAll('UNCERTAIN', checkpoint.uncertainRows);
    for (const { row, message } of checkpoint.lateFailures) marks.add('FAILED_LATE', row, message);
    for (const failure of checkpoint.failures) {
      if (failure.kind !== 'UNFIT') marks.addAll(failure.mayHaveTakenEffect ? 'UNCERTAIN' : 'REFUSED', rowsOf(failure));
    }

    const wall = new Wall(execution, checkpoint, refusalLimitOf(plan.job), plan.files, this.marks);
    const failures = (await wall.settle(db, marks)).toSorted((a, b) => firstRowOf(a) - firstRowOf(b));
    const { charged, takenBack } = this.charge(failures, execution, marks);
    wall.remember(charged);
    if (takenBack.length > 0) {
      await db.delete(BlockRecord, { dataset: plan.rejectsDataset, firstRow: In(takenBack.map(firstRowOf)) });
    }

    const unrepeatable = takenBack.filter(({ kind }) => kind === 'IN_DOUBT' || kind === 'SERVER_ERROR');
    const inDoubt = checkpoint.rowsInDoubt.concat(unrepeatable.flatMap(rowsOf));
    if (inDoubt.length > 0) {
      marks.addAll('LEFT_IN_DOUBT', inDoubt);
      execution.report = { ...execution.report, rowsInDoubt: execution.report.rowsInDoubt + inDoubt.length };
    }
    // Rows in doubt end the try, because its next attempt or its resumption would send them again unasked.
    const overPause = inDoubt.length > 0;
    if (overPause || checkpoint.fault)
      record(execution, {
        type: 'fail',
        message: checkpoint.fault || NO_ANSWERS,
        outage: !checkpoint.jobAtFault,
        overPause,
      });
    await marks.insert(db, historyOf(this.claim, plan));
  }

  /** The first failure that the budget cannot take ends the try. It and those after it stay unprocessed. */
  private charge(failures: Rejection[], execution: ExecutionRecord, marks: NewMarks) {
    const { budget, plan } = this.claim;
    const [charged, takenBack]: [Rejection[], Rejection[]] = [[], []];
    let isOver = false;
    for (const failure of failures) {
      const { rows, rejects, mayHaveTakenEffect } = failure;
      const isExempt = rowsOf(failure).every((row) => this.marks.has('EXEMPT', row));
      // Rejecting part of a batch would leave the rest to be called as another.
      if (!isExempt && !isOver && failuresOf(execution) + rows > budget) {
        isOver = true;
        const reject = decodeReject(rejects[0]!);
        const message = overBudgetMessage(reject, plan.files, budget, rows);
        record(execution, { type: 'fail', message, overPause: true });
        // A try that was ending already keeps its first cause.
        if (execution.message === message) execution.report = { ...execution.report, failureCode: reject.code };
      }
      if (isExempt || (isOver && plan.job.atMostOnce && mayHaveTakenEffect)) {
        marks.addAll('EXEMPT', rowsOf(failure));
        execution.rejected += rows;
        execution.exemptRejects += rows;
      } else if (isOver) takenBack.push(failure);
      else {
        charged.push(failure);
        execution.rejected += rows;
      }
    }
    return { charged, takenBack };
  }
}
