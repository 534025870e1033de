import { hasSideEffects } from '#job/kinds/kinds';
import { failureBudget, RAISE_THE_BUDGET } from '../checkpoints/failure-budget';
import type { FullPlan } from '../executions/executions';
import { failuresOf, type ExecutionRecord } from '../executions/records';
import type { Verdict } from '../executions/transitions';

export function judge(execution: ExecutionRecord, plan: FullPlan, objection?: string): Verdict {
  const { ending, message, total, succeeded, rejected } = execution;
  if (ending) return { state: ending, message };
  if (objection) return { state: 'FAILED', message: objection };
  const failures = failuresOf(execution);
  const budget = failureBudget(plan.job, total);
  if (failures > budget) {
    const verb = plan.dryRun ? 'would be' : 'are';
    return {
      state: 'FAILED',
      message: `${failures} of the rows ${verb} rejected, and the job allows ${budget}. ${RAISE_THE_BUDGET}`,
    };
  }
  if (succeeded === 0 && rejected === total && execution.exemptRejects > 0 && hasSideEffects(plan.job)) {
    return { state: 'FAILED', message: 'No row has succeeded, and only a redrive calls the rejected ones again.' };
  }
  if (succeeded + rejected === total && !plan.partial) return { state: 'COMPLETED', message: '' };
  if (plan.lastRow > 0 || plan.partial)
    return { state: 'STOPPED', message: 'It has done as many rows as its limit allows.' };
  return { state: 'FAILED', message: `The counts do not add up: ${succeeded + rejected} results for ${total} rows.` };
}
