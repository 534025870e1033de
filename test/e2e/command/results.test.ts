import { status } from '@grpc/grpc-js';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { holdCalls } from '../../support/hold';
import { scoredCustomers } from '../../support/target';
import { until } from '../../support/until';
import { calledIds, scoring } from '../scoring';

test.concurrent('COMPLETED, then ALREADY_COMPLETE until --fresh', async () => {
  await using setup = await scoring(5);
  const { work, target } = setup;
  const run = (...flags) => work.rowcall('run', 'job.json', '--run-id', 'monday', '--json', flags);

  const first = await run();
  expect(first).toMatchObject({
    code: 0,
    json: { result: 'COMPLETED', rows: { total: '5', succeeded: '5', rejected: '0' }, partitions: 1 },
  });
  expect(first.stderr).toMatch(/5 of 5 rows succeeded\.\nWrote out\.csv/);

  expect(await run()).toMatchObject({ code: 0, json: { id: first.json.id, result: 'ALREADY_COMPLETE' } });
  expect(target.calls).toHaveLength(5);

  expect(await run('--fresh')).toMatchObject({ code: 0, json: { result: 'COMPLETED' } });
  expect(target.calls).toHaveLength(10);
});

test.concurrent('FAILED, then RESTART_FAILED for a changed job until --continue', async () => {
  await using setup = await scoring(5, { parameters: { region: 'EU' } });
  const { work, target, job } = setup;
  const run = (...flags) => work.rowcall('run', 'job.json', '--json', flags);
  work.write('out.csv', 'yesterday');
  target.before = ({ id, request }) => {
    if (id === 3 && request.region === 'EU') throw { code: status.INVALID_ARGUMENT, details: 'not sold in the EU' };
  };

  const failed = await run();
  expect(failed).toMatchObject({ code: 1, json: { result: 'FAILED', rows: { succeeded: '2' } } });
  expect(failed.stderr).toMatch(/Line 4.*not sold in the EU[^]*run the same command again/);

  work.write('job.json', { ...job, parameters: { region: 'US' } });
  const refused = await run();
  expect(refused).toMatchObject({ code: 5, json: { result: 'RESTART_FAILED' } });
  expect(refused.stderr).toMatch(/parameters was .*EU.* is now .*US.*--continue.*--fresh/);
  expect(work.read('out.csv')).toBe('yesterday');

  expect(await run('--continue')).toMatchObject({ code: 0, json: { id: failed.json.id, result: 'COMPLETED' } });
  expect(calledIds(target)).toEqual([1, 2, 3, 3, 4, 5]);
  expect(work.read('out.csv')).toBe(scoredCustomers(5));
});

test('ALREADY_RUNNING for a second command, and STOPPED when a third cancels the first', async () => {
  await using setup = await scoring(200, { commitInterval: 2 });
  const { work, target } = setup;
  using held = holdCalls(target, ({ id }) => id === 3);
  const first = work.start('run', 'job.json', '--json');
  await held.reached(1);

  const second = await work.rowcall('run', 'job.json', '--json');
  expect(second).toMatchObject({ code: 4, json: { result: 'ALREADY_RUNNING' } });

  const cancel = work.start('cancel', second.json.id, '--json');
  await until('the run is stopping', async () => {
    return (await work.rowcall('show', second.json.id, '--json')).json.state === 'STOPPING';
  });
  held.release();

  expect(await first.ended).toMatchObject({ code: 3, json: { id: second.json.id, result: 'STOPPED' } });
  expect(await cancel.ended).toMatchObject({ code: 0, json: { state: 'STOPPED' } });
  expect(work.has('out.csv')).toBe(false);
});

test('UNKNOWN when the store cannot be reached', async () => {
  await using setup = await scoring(5);
  await using hangsUp = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  await once(hangsUp, 'listening');
  const database = `postgres://127.0.0.1:${hangsUp.address().port}/rowcall`;

  const ended = await setup.work.rowcall('run', 'job.json', '--json', '--database', database);

  expect(ended).toMatchObject({ code: 6, json: { result: 'UNKNOWN' } });
  expect(ended.stderr).toMatch(/^rowcall: Cannot open the database: .*\n$/);
  expect(setup.target.calls).toEqual([]);
});
