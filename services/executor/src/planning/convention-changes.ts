import type { Binding } from '#contracts/batch_processor';

const order = (dayFirst: boolean): string => (dayFirst ? 'day first' : 'month first');

/** An edit to one row can change what a whole column is taken to mean, including the rows that were called. */
export function describeConventionChanges(before: Binding, after: Binding): string[] {
  return Object.entries(before.conventions).flatMap(([column, was]) => {
    const now = after.conventions[column];
    if (was.decimalMark && now?.decimalMark && was.decimalMark !== now.decimalMark) {
      return `column "${column}" had the decimal mark "${was.decimalMark}" and now has "${now.decimalMark}"`;
    }
    if (was.dayFirst !== undefined && now?.dayFirst === !was.dayFirst) {
      return `the dates of column "${column}" were read ${order(was.dayFirst)} and now ${order(!was.dayFirst)}`;
    }
    return [];
  });
}
