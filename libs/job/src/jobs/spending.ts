import type { Spending } from '#contracts/run';

/** As in `1,250 of 2,000 usage.total_tokens`. */
export function describeSpending({ total, max, of }: Spending): string {
  return `${amount(total)}${max > 0 ? ` of ${amount(max)}` : ''} ${of}`;
}

/** Whether a run has reached its `cost.max`, and so starts no call. */
export function isSpent(spending: Spending | undefined): boolean {
  return spending !== undefined && spending.max > 0 && spending.total >= spending.max;
}

/** Prices keep their fractions. */
export function amount(value: number): string {
  return value.toLocaleString('en-US', { maximumSignificantDigits: 15 });
}
