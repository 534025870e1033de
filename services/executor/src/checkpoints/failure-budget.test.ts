import { Job } from '#contracts/job';
import { failureBudget, overBudgetMessage } from './failure-budget';

test.each([
  [{}, 1000, 0],
  [{ maxFailures: 7 }, 3, 7],
  [{ maxFailurePercent: 10 }, 19, 1],
  [{ maxFailurePercent: 0.57 }, 10_000, 57],
  [{ maxFailurePercent: 100 }, 3, 3],
])('%j of %d rows allows %d', (job, total, budget) => {
  expect(failureBudget(Job.create(job), total)).toBe(budget);
});

test('the message names the line, the reason, any budget and the way out', () => {
  const reject = { line: 7, code: '400', message: 'No such customer. ' };
  expect(overBudgetMessage(reject, [], 0)).toBe(
    'Line 7 failed with 400: No such customer. To go on past bad rows, raise maxFailures.',
  );
  expect(overBudgetMessage(reject, [], 2)).toMatch(
    /customer\. That is more than the 2 rejected rows allowed\. To go on/,
  );
});
