import { Injectable } from '@nestjs/common';
import type { Plan } from '#contracts/executor';
import { Store } from '#platform/store/store';
import { hasSideEffects } from '#job/kinds/kinds';
import { DatasetReader } from '../datasets/dataset-reader';
import type { RowMoves } from '../datasets/row-moves';
import type { RowSet } from '../datasets/row-set';
import { Executions, fullPlan, type FullPlan } from '../executions/executions';
import type { ExecutionRecord } from '../executions/records';
import { followRows, type Followed } from './follow-rows';
import { historyOf } from '../executions/marks';
import { RowMarks } from '../executions/row-marks';
import { moveMarks } from './move-marks';
import { Succession } from './succession';
import { inferMarks } from './unrecorded-calls';

interface Occasion {
  redrive?: boolean;
  /** Given if more rows have been put among those of the earlier try. */
  moves?: RowMoves;
}

/** Starts the history of a try with what earlier tries have learned about its rows. */
@Injectable()
export class CarryOver {
  constructor(
    private readonly executions: Executions,
    private readonly reader: DatasetReader,
    private readonly store: Store,
  ) {}

  /** Returns the plan with those rejects counted that stay outside the budget. */
  async into(plan: Plan, earlier: ExecutionRecord | null, { redrive = false, moves }: Occasion = {}): Promise<Plan> {
    const before = earlier && (await this.executions.planOf(earlier));
    if (!before || !hasSideEffects(before.job) || !hasSideEffects(plan.job!)) return plan;
    let marks = await RowMarks.read(this.store, historyOf(earlier, before), { first: 1, last: earlier.total });
    if (!before.history) await inferMarks(marks, before, this.reader);
    if (marks.isEmpty && !moves) return plan;

    const now = fullPlan(plan);
    const succeeded = await this.reader.rowSet([now.outputDataset], { first: 1, last: now.rows.total });
    const rejected = await this.reader.rowSet([now.rejectsDataset], succeeded.range);
    let wasRejected = await this.reader.rowSet([before.rejectsDataset], { first: 1, last: earlier.total });
    if (moves) {
      const earlierRows = this.reader.rows(earlier.inputDataset);
      marks = await moveMarks(marks, { moves, earlierRows, plan: now, succeeded });
      wasRejected = moves.applyTo(wasRejected);
    }
    const rows = new Succession(marks, before, now, { succeeded, rejected, wasRejected }, redrive);
    const followed = await this.follow(moves ? new Set() : rows.uncertain(), before, now, succeeded, redrive);
    for (const row of marks.rows()) rows.carry(row, followed.get(row));

    await this.store.write((db) => rows.next.insert(db, historyOf(earlier, now)));
    return { ...plan, cancelledRows: plan.cancelledRows + rows.exemptRejects };
  }

  private async follow(rows: Set<number>, before: FullPlan, now: FullPlan, succeeded: RowSet, redrive: boolean) {
    if (rows.size === 0 || before.inputDataset === now.inputDataset) return new Map<number, Followed>();
    return followRows(rows, {
      earlier: this.reader.rows(before.inputDataset),
      later: () => this.reader.rowsExcept(now.inputDataset, succeeded),
      mayHaveMoved: !redrive,
      sameLength: before.rows.total === now.rows.total,
    });
  }
}
