import type { Spending } from '#contracts/run';
import type { ExecutionRecord } from './records';
import { record } from './transitions';

/** What the calls of a partition have added to the run's cost since its last checkpoint. */
export interface Charges {
  cost: number;
  /** The replies that had the number. */
  replies: number;
  successesWithout: number;
  /** The cost that was reserved under `cost.rateLimit` for calls that have now ended. */
  released: number;
}

export function noCharges(): Charges {
  return { cost: 0, replies: 0, successesWithout: 0, released: 0 };
}

/** What a try starts with. Earlier tries count, even if their results were dropped, unless they added up another number. */
export function goingOn(fresh: Spending, earlier: Spending | undefined): Spending {
  return earlier?.of === fresh.of ? { ...earlier, max: fresh.max } : fresh;
}

export function charge(execution: ExecutionRecord, { cost, replies, successesWithout }: Charges): void {
  const { report } = execution;
  const before = report.cost!;
  // Rounded, so that ten times 0.1 reaches a limit of 1.
  const spending = {
    ...before,
    total: Number((before.total + cost).toPrecision(15)),
    replies: before.replies + replies,
  };
  execution.report = { ...report, cost: spending };
  if (successesWithout === 0) return;

  const warning = `Some replies had no number at ${spending.of}, and added nothing to the cost.`;
  if (spending.replies === 0) {
    const problem = `The first reply has no number at ${spending.of}, so the cost cannot be added up.`;
    record(execution, { type: 'fail', message: `${problem} Correct cost.of: --limit 1 shows a reply.` });
  } else if (!report.warnings.includes(warning)) execution.report.warnings = [...report.warnings, warning];
}
