import { status } from '@grpc/grpc-js';
import { createDatabase } from '../../support/postgres';
import { describeWithPostgres } from '../../support/stores';
import { customers, scoredCustomers, startTarget } from '../../support/target';
import { Workspace } from '../../support/workspace';
import { idsCalled, keysOf, shareServer } from './shared-server';

const refusing =
  (isBad) =>
  ({ id, request }) =>
    isBad(id, request) && Promise.reject({ code: status.INVALID_ARGUMENT, details: `Customer ${id} is closed` });

describe.each([
  ['SQLite', describe, () => ({})],
  ['PostgreSQL', describeWithPostgres, async () => ({ database: await createDatabase() })],
])('the failure budget', (store, describeStore, options) => {
  describeStore(`on ${store}`, () => {
    const server = shareServer(options);

    test('is none by default, and a restart tries the bad row first', async () => {
      using target = await startTarget({ before: refusing((id) => id === 3) });
      const submit = server.job(5, { grpc: target.grpc });

      expect(await submit()).toMatchObject({
        result: 'FAILED',
        rows: { succeeded: 2, rejected: 0 },
        message:
          'Line 4 failed with INVALID_ARGUMENT: Customer 3 is closed. To go on past bad rows, raise maxFailures.',
      });
      target.before = () => {};
      expect(await submit()).toMatchObject({ result: 'COMPLETED' });
      expect(idsCalled(target)).toEqual([1, 2, 3, 3, 4, 5]);
    });

    test('is one for all partitions and restarts, and may be raised', async () => {
      using target = await startTarget({ before: refusing((id) => id % 10 === 5) });
      const rejects = { file: 'kept.csv' };
      const submit = server.job(40, { grpc: target.grpc, partition: { fixedCount: 4 }, maxFailures: 3, rejects });

      expect(await submit()).toMatchObject({ result: 'FAILED', rows: { rejected: 3 } });
      expect(server.files.read('kept.csv').match(/is closed/g)).toHaveLength(3);
      expect(await submit()).toMatchObject({ result: 'FAILED', rows: { rejected: 3 } });
      const run = await submit({ maxFailures: 4 });
      expect(run).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 36, rejected: 4 } });
      expect((await server.rejects(run)).map(({ _line }) => _line)).toEqual([6, 16, 26, 36]);
    });

    test('as a percentage is of all rows, not of those so far', async () => {
      using target = await startTarget({ before: refusing((id) => id <= 2) });
      const submit = server.job(20, { grpc: target.grpc });
      expect(await submit({ maxFailurePercent: 9 })).toMatchObject({ result: 'FAILED', rows: { rejected: 1 } });
      expect(await submit({ maxFailurePercent: 10 })).toMatchObject({ result: 'COMPLETED', rows: { rejected: 2 } });
    });

    test('is given back by a redrive, which calls only the rejected rows', async () => {
      using target = await startTarget({ before: refusing((id) => id % 4 === 1) });
      const files = { output: { file: 'out.csv' }, rejects: { file: 'rejects.csv' } };
      const run = await server.run(9, { grpc: target.grpc, partition: { fixedCount: 3 }, maxFailures: 3, ...files });
      const handle = server.client.handle(run.id);
      target.before = () => {};

      expect(await handle.redrive()).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 9, rejected: 0 } });
      expect(idsCalled(target).slice(9).sort()).toEqual([1, 5, 9]);
      expect(new Set(target.calls.map(({ key }) => key)).size).toBe(9 + 3);
      expect(server.files.read('out.csv')).toBe(scoredCustomers(9));
      expect(server.files.read('rejects.csv')).toBe('id,name,amount,_line,_code,_error\n');
      expect(await handle.redrive()).toMatchObject({ result: 'ALREADY_COMPLETE' });
    });
  });
});

test('the command lists rejects, groups them by reason, and redrives a corrected file', async () => {
  await using work = new Workspace();
  using target = await startTarget({ before: refusing((id, { name }) => id === 5 || name === 'closed') });
  work.write('in.csv', customers(6).replace('"Shop 2, Ltd"', 'closed').replace('Ltd",2', 'Ltd",two'));
  const files = { input: { file: 'in.csv' }, output: { file: 'out.csv' }, rejects: { file: 'rejects.csv' } };
  work.write('job.json', { grpc: target.grpc, maxFailures: 3, ...files });

  const { code, stderr, json } = await work.rowcall('run', 'job.json', '--json');
  expect(code).toBe(0);
  expect(stderr).toMatch(/2 × +INVALID_ARGUMENT +Customer 2 is closed \(first at line 3\)\n +1 × +BAD_VALUE .*"two"/);
  const rejects = work.read('rejects.csv');
  expect(rejects.split('\n')).toEqual([
    'id,name,amount,_line,_code,_error',
    '2,closed,1,3,INVALID_ARGUMENT,Customer 2 is closed',
    expect.stringMatching(/^3,"Shop 3, Ltd",two,4,BAD_VALUE,.*amount/),
    '5,"Shop 5, Ltd",4,6,INVALID_ARGUMENT,Customer 5 is closed',
    '',
  ]);
  expect((await work.rowcall('rejects', json.id)).stdout).toBe(rejects);

  work.write('misplaced.csv', rejects.replace('closed,1,3', 'closed,1,2'));
  const refused = await work.rowcall('redrive', json.id, 'misplaced.csv');
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining('misplaced.csv, line 2: _line is "2"') });

  target.before = refusing((_, { name }) => name === 'closed');
  work.write('rejects.csv', rejects.replace('2,closed', '2,"Shop 2, Ltd"').replace(',two,', ',2,'));
  expect((await work.rowcall('redrive', json.id, 'rejects.csv')).code).toBe(0);
  expect(work.read('out.csv')).toBe(scoredCustomers(6));
  expect(idsCalled(target)).toEqual([1, 2, 4, 5, 6, 2, 3, 5]);
  const [corrected, unchanged] = [2, 5].map((id) => new Set(keysOf(target, id)).size);
  expect({ corrected, unchanged }).toEqual({ corrected: 2, unchanged: 2 });
});
