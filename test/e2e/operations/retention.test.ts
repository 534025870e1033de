import { readdirSync, statSync } from 'node:fs';
import { connect, Status } from '#sdk';
import { onBothStores } from '../../support/stores';
import { customers, startTarget } from '../../support/target';
import { until } from '../../support/until';
import { Workspace } from '../../support/workspace';

const isEmpty = async (client) => (await client.scheduler.listRuns({})).runs.length === 0;

onBothStores((newStore) => {
  test('a pruned run is gone, but its identifier never runs again unasked', async () => {
    await using work = new Workspace();
    using target = await startTarget();
    await using client = connect((await work.serve(await newStore(), '--retention', '2s')).address);
    const job = { input: { text: customers(3) }, grpc: target.grpc };
    const done = await client.run(job, { runIdentifier: 'done' });
    await client.run(job, { runIdentifier: 'half', limit: 1 });
    await until('both runs are pruned', () => isEmpty(client));

    await expect(client.datasets.getDataset({ dataset: done.outputDataset })).rejects.toMatchObject({
      code: Status.NOT_FOUND,
    });
    expect(await client.run(job, { runIdentifier: 'done' })).toMatchObject({ id: done.id, result: 'ALREADY_COMPLETE' });
    expect(await client.run(job, { runIdentifier: 'half' })).toMatchObject({ result: 'RESTART_FAILED' });
    expect(target.calls).toHaveLength(4);
    expect(await client.run(job, { runIdentifier: 'half', fresh: true })).toMatchObject({ result: 'COMPLETED' });
  });
});

test('pruning gives the space back', async () => {
  await using work = new Workspace();
  const size = () =>
    readdirSync(work.path('.rowcall')).reduce((sum, name) => sum + statSync(work.path(`.rowcall/${name}`)).size, 0);
  work.write('in.csv', `id,text\n${`1,${'x'.repeat(1000)}\n`.repeat(10_000)}`);
  await work.rowcall('run', '--input', 'in.csv');
  expect(size()).toBeGreaterThan(10e6);

  await using client = connect((await work.serve('--retention', '1ms')).address);
  await until('the run is pruned', () => isEmpty(client));
  await until('the store has shrunk', () => size() < 2e6);
});
