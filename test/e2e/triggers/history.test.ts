import { connect } from '#sdk';
import { freePort } from '../../support/ports';
import { startTarget } from '../../support/target';
import { until } from '../../support/until';
import { sqliteWarehouse } from '../../support/warehouse';
import { Workspace } from '../../support/workspace';
import { HEADER, rows, watchFolder } from './watching';

const FORTY_DAYS = 40 * 86_400_000;

test('after weeks with no server, old firings go, but not their batch or the rows that still wait', async () => {
  await using work = new Workspace();
  await using target = await startTarget();
  const flags = ['--files', '.', '--port', String(await freePort())];
  const server = await work.serve(flags);
  await using client = connect(server.address);

  const loaded = await watchFolder({ client, work, target }, 'loaded', { output: { table: 't', database: 'site.db' } });
  loaded.write('log.csv', HEADER + rows(1));
  await loaded.completes(1);
  loaded.append('log.csv', rows(2));
  await loaded.completes(2);

  target.stop();
  const waiting = await watchFolder({ client, work, target }, 'waiting');
  waiting.write('log.csv', HEADER + rows(3));
  await waiting.becomes('log.csv', 'FAILED');
  const unused = await client.upload(Buffer.from(HEADER));
  server.child.kill('SIGTERM');
  await server.ended;

  const [scheduler, executor] = ['scheduler', 'executor'].map((it) => sqliteWarehouse(work.path(`.rowcall/${it}.db`)));
  await executor.sql(`UPDATE rowcall_datasets SET touched_at = touched_at - ${FORTY_DAYS}`);
  await scheduler.sql(
    `UPDATE rowcall_firings SET scheduled_at = scheduled_at - ${FORTY_DAYS}, retry_at = retry_at + ${FORTY_DAYS}`,
  );
  await work.serve(flags);
  await until('old firings are pruned', async () => (await loaded.firings()).length === 1);
  await expect(client.definitions.reload('loaded/log.csv')).rejects.toThrow('still loaded, in batch 1');

  await until(
    'unused datasets are collected',
    async () => !(await executor.rows('SELECT id FROM rowcall_datasets')).includes(unused.id),
  );
  await using back = await startTarget({ port: target.port });
  await client.definitions.fire('waiting');
  await waiting.completes(1);
  expect(back.calls.map(({ id }) => id)).toEqual([3]);
});
