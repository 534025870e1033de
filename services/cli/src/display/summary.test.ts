import { Run } from '#contracts/run';
import { advice, briefWarnings, opening, outcome } from './summary';

function run(fields) {
  const rows = { total: 1000, succeeded: 900, rejected: 3 };
  return Run.create({ id: 'abc', name: 'score', inputName: 'in.csv', tries: 1, rows, report: {}, ...fields });
}

test('a later try says how much is done already', () => {
  expect(opening(run({ tries: 2, partitions: 4 }))).toEqual([
    'Continuing run abc of score: 1,000 rows of in.csv in 4 partitions, 903 done already.',
  ]);
});

test.each([
  [{}, 'Run abc: 1,000 rows of in.csv.'],
  [{ inputName: 'data/in.csv' }, 'Run abc: 1,000 rows of data/in.csv.'],
  [{ dryRun: true }, 'Dry run: 1,000 rows of in.csv.'],
  [{ tries: 2 }, 'Continuing run abc: 1,000 rows of in.csv, 903 done already.'],
])('a job that is named after its input says that name once: %j', (fields, line) => {
  expect(opening(run({ name: 'in.csv', ...fields }))).toEqual([line]);
});

test('the outcome accounts for every row, and gives the reasons for rejects', () => {
  const reasons = [{ rows: 3, code: 'NOT_FOUND', error: 'no such shop', firstLine: 7 }];
  const times = { startedAt: new Date(0), endedAt: new Date(2500) };

  expect(outcome(run({ state: 'STOPPED', result: 'STOPPED', report: { reasons }, ...times }))).toEqual([
    'STOPPED in 2.5 s: 900 of 1,000 rows succeeded, 3 rejected, 97 not processed.',
    '  3 ×  NOT_FOUND  no such shop (first at line 7)',
  ]);
});

test.each([
  ['COMPLETED', 'rowcall redrive abc --data store'],
  ['ALREADY_COMPLETE', 'rowcall output abc --data store'],
  ['FAILED', 'then run it again'],
  ['STOPPED', 'To go on, run it again'],
  ['ALREADY_RUNNING', 'rowcall cancel abc --data store'],
  ['UNKNOWN', 'rowcall show abc --data store'],
])('after %s, the advice has "%s"', (result, next) => {
  expect(advice(run({ result, outputDataset: 'd' }), ' --data store', 'run it again').join('\n')).toContain(next);
});

test('the advice after an outage does not blame the rows', () => {
  const after = (outage) => advice(run({ result: 'FAILED', outage }), '', 'run it again').join('\n');

  expect(after(true)).toContain('Once the service is back or the job is corrected, run it again.');
  expect(after(true)).not.toContain('Fix the cause');
  expect(after(false)).toContain('Fix the cause, then run it again.');
});

test('the advice after work that a handler did not await is a redrive alone', () => {
  const failed = run({ result: 'FAILED', report: { reasons: [{ rows: 3, code: 'NOT_AWAITED' }] } });
  const nodes = [{ name: 'sync', state: 'FAILED', rows: { rejected: 3 }, notAwaited: true }];

  for (const each of [failed, run({ result: 'FAILED', nodes })])
    expect(advice(each, '', 'run it again')).toEqual([expect.stringContaining('rowcall redrive abc')]);
});

test('the advice offers no redrive of a node that has an obstacle to it', () => {
  const call = { name: 'call', run: 'r1', rows: { rejected: 3 } };
  const load = { name: 'load', from: ['call'], rows: {} };
  const after = (...nodes) => advice(run({ result: 'COMPLETED', nodes }), '', 'run it again').join('\n');

  expect(after(call, load)).toContain('rowcall redrive abc --node call');
  expect(after({ ...call, redriveObstacle: 'Its rows were freed.' }, load)).toBe(
    'See the rejected rows with "rowcall rejects abc --node call". They cannot be redriven. Its rows were freed.',
  );
});

test('the advice covers each node that has rejects, also one whose rows were freed', () => {
  const nodes = [
    { name: 'find', rows: { rejected: 1 }, deactivated: true, redriveObstacle: 'Its rows were freed.' },
    { name: 'list', rows: { rejected: 2 } },
    { name: 'load', rows: {} },
  ];

  expect(advice(run({ result: 'COMPLETED', nodes }), '', 'run it again')).toEqual([
    'The rejected rows of find cannot be redriven. Its rows were freed.',
    expect.stringContaining('rowcall redrive abc --node list'),
  ]);
});

test('a run whose rows all gave nothing is not advised to go on', () => {
  const rows = { total: 3, succeeded: 3, rejected: 0 };
  expect(advice(run({ result: 'FAILED', rows, report: { outputRows: 0 } }), '', 'run it again')).toEqual([]);
});

test('when an outage has rejected every row, only a redrive is advised', () => {
  const walled = run({ result: 'FAILED', outage: true, rows: { total: 12, succeeded: 0, rejected: 12 } });
  expect(advice(walled, '', 'run it again')).toEqual([expect.stringContaining('rowcall redrive abc')]);
});

test.each([
  ['Lines 2, 4, 6, 8, 10, 12', 'Lines 2, 4, 6, 8, 10, 12', ''],
  ['Lines 2-4, 6, 8, 10-20, 22, 24, 26-30', 'Lines 2-4, 6, 8, 10-20 and others', ' "rowcall show r1" lists the lines.'],
  [
    'Node a: Lines 1, 2, 3, 4, 5, 6, 7, 8',
    'Node a: Lines 1, 2, 3, 4 and others',
    ' "rowcall show r1" lists the lines.',
  ],
])('a warning of repeated calls for %s', (lines, shown, advice) => {
  const rest = ' may have been called twice, since no result had been saved.';
  expect(briefWarnings([lines + rest], 'r1')).toEqual([`Warning: ${shown}${rest}${advice}`]);
});
