import type { InputFile } from '#contracts/dataset';
import type { Job } from '#contracts/job';
import { withFullStop } from '#platform/errors';
import type { Reject } from '#rows/reject';
import { lineOf } from '#rows/places';

export const RAISE_THE_BUDGET = 'To go on past bad rows, raise maxFailures.';

/** How many rows of the whole run may be rejected. */
export function failureBudget({ maxFailures = 0, maxFailurePercent }: Job, total: number): number {
  if (maxFailurePercent === undefined) return maxFailures;
  // Rounded first, or 0.57% of 10,000 rows would come to 56.
  return Math.floor(Number(((maxFailurePercent * total) / 100).toFixed(6)));
}

/** `rows` is how many failed together, starting with this one. */
export function overBudgetMessage(reject: Reject, files: InputFile[], budget: number, rows = 1): string {
  const { code, message } = reject;
  const line = lineOf(reject, files);
  const who = rows === 1 ? `Line ${line}` : `The batch of ${rows} rows from line ${line}`;
  const limit =
    budget === 0 ? '' : ` That is more than the ${budget} rejected ${budget === 1 ? 'row' : 'rows'} allowed.`;
  return `${who} failed with ${code}: ${withFullStop(message)}${limit} ${RAISE_THE_BUDGET}`;
}
