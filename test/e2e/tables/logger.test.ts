import { appendFileSync, mkdirSync, utimesSync } from 'node:fs';
import { connect } from '#sdk';
import { collect } from '../../support/collect';
import { until } from '../../support/until';
import { sqliteWarehouse } from '../../support/warehouse';
import { Workspace } from '../../support/workspace';

test("a logger's rows land once with their batch, come out by rollback, and go in again by reload", async () => {
  await using work = new Workspace();
  work.write('site/job.json', {
    name: 'rain',
    output: { table: 'readings', database: 'site.db' },
    ebatch: { eddType: 'Live {processor} {fileLastWriteTimeUtc:yyyy-MM-dd}' },
    triggers: [{ folder: { path: 'inbox', settle: '50ms' } }],
  });
  mkdirSync(work.path('site/inbox'));
  const file = work.path('site/inbox/rain.csv');
  appendFileSync(file, 'hour,mm\n1,0.5\n2,0.0\n');
  utimesSync(file, new Date('2020-05-26'), new Date('2020-05-26'));
  expect(await work.rowcall('apply', 'site/job.json')).toMatchObject({ code: 0 });

  const { address } = await work.serve('--files', 'site');
  await using client = connect(address);
  const rowcall = (...args) => work.rowcall(...args, '--server', address);
  const readings = () => sqliteWarehouse(work.path('site/site.db')).rows('SELECT * FROM readings ORDER BY hour');
  const completes = (count) =>
    until(`${count} firings have completed`, async () => {
      const firings = await collect(client.definitions.firings());
      return firings.filter(({ state }) => state === 'COMPLETED').length === count;
    });

  await completes(1);
  appendFileSync(file, '3,1.5\n4,2');
  await completes(2);
  expect(await readings()).toEqual(['1 0.5 1', '2 0.0 1', '3 1.5 1']);
  appendFileSync(file, '.5\n');
  await completes(3);
  expect((await rowcall('batches', '--target', 'site.db', '--json')).json.batches).toMatchObject([
    { ebatch: '1', eddFile: file, eddType: 'Live rain 2020-05-26', rows: '4', runs: { length: 3 } },
  ]);

  await expect(client.definitions.reload('rain.csv')).rejects.toThrow('still loaded, in batch 1');
  expect((await rowcall('rollback', '1', '--target', 'site.db')).stdout).toMatch(/readings +4 rows/);
  expect(await readings()).toEqual([]);

  await client.definitions.reload('rain.csv');
  await completes(4);
  expect(await readings()).toEqual(['1 0.5 2', '2 0.0 2', '3 1.5 2', '4 2.5 2']);

  const overwriting = { table: 't', database: 'site.db', onConflict: 'UPDATE' };
  await expect(client.definitions.apply({ name: 'bad', output: overwriting })).rejects.toThrow('needs output.key');
});

test('the command loads a file beside its job, and lists and rolls back its batch', async () => {
  await using work = new Workspace();
  work.write('site/in.csv', 'id\n1\n2\n');
  work.write('site/job.json', { input: { file: 'in.csv' }, output: { table: 'ids', database: 'site.db' } });
  expect((await work.rowcall('run', 'site/job.json')).stderr).toContain('Loaded 2 rows into ids as batch 1.');

  const [listed, counted] = await Promise.all([
    work.rowcall('batches', '--target', 'site/site.db'),
    work.rowcall('rollback', '1', '--target', 'site/site.db', '--dry-run'),
  ]);
  expect(listed.stdout).toMatch(/^1 +2 +ids .* Live job +site\/in\.csv$/m);
  expect(counted.stdout).toMatch(/would remove:\n +ids +2 rows/);
  expect(await sqliteWarehouse(work.path('site/site.db')).rows('SELECT * FROM ids')).toEqual(['1 1', '2 1']);
});
