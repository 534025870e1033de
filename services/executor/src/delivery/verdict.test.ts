import { Job } from '#contracts/job';
import { judge } from './verdict';

const tenRows = { ending: null, message: '', total: 10, succeeded: 0, rejected: 0, exemptRejects: 0 };
const job = Job.fromPartial({ http: { url: 'http://localhost/' }, maxFailures: 2 });

test.each([
  [{ succeeded: 10 }, {}, 'COMPLETED', /^$/],
  [{ total: 0 }, {}, 'COMPLETED', /^$/],
  [{ succeeded: 8, rejected: 2 }, {}, 'COMPLETED', /^$/],
  [{ succeeded: 7, rejected: 3 }, {}, 'FAILED', /^3 of the rows are rejected/],
  [{ succeeded: 7, rejected: 3 }, { dryRun: true }, 'FAILED', /would be rejected/],
  [{ succeeded: 1, rejected: 9, exemptRejects: 7 }, {}, 'COMPLETED', /^$/],
  [{ rejected: 10, exemptRejects: 10 }, {}, 'FAILED', /^No row has succeeded/],
  [{ succeeded: 4 }, { lastRow: 4 }, 'STOPPED', /limit/],
  [{ succeeded: 9 }, {}, 'FAILED', /do not add up/],
  [{ succeeded: 10, ending: 'STOPPED', message: 'Cancelled.' }, {}, 'STOPPED', /^Cancelled/],
])('a try with %j under the plan %j is %s', (counts, plan, state, message) => {
  const verdict = judge({ ...tenRows, ...counts }, { job, lastRow: 0, ...plan });
  expect(verdict).toEqual({ state, message: expect.stringMatching(message) });
});

test('an objection fails a try whose counts are right', () => {
  expect(judge({ ...tenRows, succeeded: 10 }, { job }, 'Too wide.')).toEqual({ state: 'FAILED', message: 'Too wide.' });
});
