import { mkdirSync, rmSync } from 'node:fs';
import { holdCalls } from '../../support/hold';
import { customers, scoredCustomers, startTarget } from '../../support/target';
import { Workspace } from '../../support/workspace';

test('a run that completed on a server but was not downloaded is fetched, not run again', async () => {
  await using work = new Workspace();
  using target = await startTarget();
  const { address } = await work.serve();
  const run = () => work.rowcall('run', 'job.json', '--server', address);
  work.write('job.json', { input: { file: 'in.csv' }, grpc: target.grpc, output: { file: 'out/scored.csv' } });
  work.write('in.csv', customers(3));
  mkdirSync(work.path('out'));

  const held = holdCalls(target);
  const first = run();
  await held.reached(1);
  rmSync(work.path('out'), { recursive: true });
  held.release();
  expect((await first).code).toBe(6);
  mkdirSync(work.path('out'));

  work.write('in.csv', customers(4));
  expect(await run()).toMatchObject({ code: 5, stderr: expect.stringContaining('never fetched') });
  work.write('in.csv', customers(3));
  expect((await run()).code).toBe(0);
  expect(work.read('out/scored.csv')).toBe(scoredCustomers(3));
  expect(target.calls).toHaveLength(3);

  expect((await run()).code).toBe(0);
  expect(target.calls).toHaveLength(6);
});
