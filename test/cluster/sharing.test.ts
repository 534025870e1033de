import { describeWithPostgres } from '../support/stores';
import { scoredCustomers } from '../support/target';
import { until } from '../support/until';
import { holdCalls, slowCalls, startCluster } from './cluster';

/** Starts a server whose calls carry its name, since a secret is read by the process that makes the call. */
function serveAs(cluster, name, ...flags) {
  cluster.workspace.env.ROWCALL_SECRET_NAME = name;
  return cluster.serve(...flags);
}

/** Runs four partitions, and returns who was calling at a moment when all four were. */
async function callersOfFourPartitions(cluster, server) {
  const { held, release } = holdCalls(cluster.target, () => true);
  const grpc = { ...cluster.target.grpc, metadata: { caller: '{secret:NAME}' } };
  const run = await cluster.connect(server).start(cluster.job(40, { grpc, partition: { fixedCount: 4 } }));
  await until('all partitions are calling', () => held.length >= 4);
  const callers = held.map(({ headers }) => headers.caller).sort((a, b) => a.localeCompare(b));
  release();
  expect(await run.result()).toMatchObject({ result: 'COMPLETED' });
  expect(cluster.workspace.read('out.csv')).toBe(scoredCustomers(40));
  return callers;
}

describeWithPostgres('a cluster', () => {
  test.concurrent('spreads calls over its batch-processors', async () => {
    await using cluster = await startCluster();
    const processors = await Promise.all(
      ['north', 'south'].map((name) => serveAs(cluster, name, '--only', 'batch-processor')),
    );
    const addresses = processors.map(({ address }) => address).join();
    const server = await cluster.serve('--only', 'scheduler,executor', '--batch-processor', addresses);

    expect(await callersOfFourPartitions(cluster, server)).toEqual(['north', 'north', 'south', 'south']);
  });

  test.concurrent('spreads partitions over whole servers', async () => {
    await using cluster = await startCluster();
    const [server] = await Promise.all(
      ['north', 'south'].map((name) => serveAs(cluster, name, '--max-partitions', '2')),
    );

    expect(await callersOfFourPartitions(cluster, server)).toEqual(['north', 'north', 'south', 'south']);
  });

  test.concurrent('lets a small run past a huge one that has every worker, and repeats no call', async () => {
    await using cluster = await startCluster();
    const { target } = cluster;
    const client = cluster.connect(await cluster.serve('--max-partitions', '2'));
    slowCalls(target, () => 100);
    const hugeJob = cluster.job(20_000, { partition: { fixedCount: 4 }, output: {} });
    const huge = await client.start(hugeJob);
    await cluster.called(4);

    expect(await client.run(cluster.job(5))).toMatchObject({ result: 'COMPLETED' });

    expect(await huge.describe()).toMatchObject({ state: 'RUNNING' });
    expect(new Set(target.calls.map(({ key }) => key)).size).toBe(target.calls.length);
  });
});
