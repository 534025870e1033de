import { readdirSync, rmSync } from 'node:fs';
import { startPostgres } from '../support/postgres';
import { describeWithPostgres } from '../support/stores';
import { scoredCustomers } from '../support/target';
import { until } from '../support/until';
import { holdCalls, kill, slowCalls, startCluster } from './cluster';
import { startProxy } from './proxy';

const SMALL_WINDOW = { commitInterval: 4, concurrency: 2 };
const WINDOW = 4 + 2 - 1;

/** A run whose calls hang from row 21 on, the server that is making them, and a second server with nothing to do. */
async function runHalfway(cluster, ...ownerFlags) {
  const owner = await cluster.serve(...ownerFlags);
  const { held, release } = holdCalls(cluster.target, ({ id }) => id > 20);
  const { id } = await cluster.connect(owner).start(cluster.job(60, SMALL_WINDOW));
  await until('the calls hang', () => held.length === 2);
  const run = cluster.connect(await cluster.serve()).handle(id);
  return { owner, run, release };
}

async function expectCompletion({ workspace, target }, run, { repeats }) {
  expect(await run.result()).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 60 }, tries: 1 });
  expect(workspace.read('out.csv')).toBe(scoredCustomers(60));
  expect(new Set(target.calls.map(({ key }) => key)).size).toBe(60);
  expect(target.calls.length - 60).toBeLessThanOrEqual(repeats);
}

async function timeTakeover({ target }, what) {
  const [since, calls] = [performance.now(), target.calls.length];
  await until('another server is calling', () => target.calls.length > calls);
  process.stderr.write(`Takeover from ${what}: ${((performance.now() - since) / 1000).toFixed(1)} s\n`);
}

describeWithPostgres('a run goes on', () => {
  test.concurrent('when its server gets SIGTERM and has to give up on a frozen database', async () => {
    await using cluster = await startCluster();
    const url = new URL(cluster.storeFlags[1]);
    using proxy = await startProxy(Number(url.port));
    url.port = String(proxy.port);
    const { owner, run, release } = await runHalfway(cluster, '--database', url.href);

    proxy.freeze();
    const ended = kill(owner, 'SIGTERM');
    release();

    expect(await ended).toMatchObject({ code: 6, stderr: expect.stringContaining('database has not answered') });
    await expectCompletion(cluster, run, { repeats: WINDOW });
  });

  test.concurrent('when its server is killed', async () => {
    await using cluster = await startCluster();
    const { owner, run, release } = await runHalfway(cluster);

    await kill(owner);
    await timeTakeover(cluster, 'a killed server');
    release();

    await expectCompletion(cluster, run, { repeats: WINDOW });
  });

  test.concurrent('when its server freezes, which on waking commits nothing and stops calling', async () => {
    await using cluster = await startCluster();
    const { owner, run, release } = await runHalfway(cluster);

    owner.child.kill('SIGSTOP');
    const successor = holdCalls(cluster.target, () => true);
    await timeTakeover(cluster, 'a frozen server');
    await until('the successor has filled its slots', () => successor.held.length === 2);
    const { rows } = await run.describe();
    cluster.target.before = () => {};
    release();
    owner.child.kill('SIGCONT');
    await until('the old owner gives up', () => owner.stderr.includes('partition was taken over'));

    expect((await run.describe()).rows).toEqual(rows);
    successor.release();
    await expectCompletion(cluster, run, { repeats: WINDOW });
  });

  test.concurrent('when its server freezes in delivery, which on waking delivers nothing', async () => {
    await using cluster = await startCluster();
    const { workspace } = cluster;
    // Through a proxy in this process, the server cannot get past its last check before we have seen its draft.
    const url = new URL(cluster.storeFlags[1]);
    using proxy = await startProxy(Number(url.port));
    url.port = String(proxy.port);
    const owner = await cluster.serve('--database', url.href);
    const drafts = () => readdirSync(workspace.folder).filter((name) => /^\.out\.csv\..*-\d+\.tmp$/.test(name));
    const { release } = holdCalls(cluster.target, () => true);
    const { id } = await cluster.connect(owner).start(cluster.job(60));
    proxy.onRequest = () => drafts().length > 0 && owner.child.kill('SIGSTOP');
    release();
    await until('the draft exists', () => drafts().length > 0);

    await expectCompletion(cluster, cluster.connect(await cluster.serve()).handle(id), { repeats: 0 });
    rmSync(workspace.path('out.csv'));
    proxy.onRequest = () => {};
    owner.child.kill('SIGCONT');
    await cluster.connect(owner).handle(id).describe();
    await kill(owner, 'SIGTERM');

    expect({ output: workspace.has('out.csv'), drafts: drafts() }).toEqual({ output: false, drafts: [] });
  });

  test.concurrent('with no repeated call when its server gets SIGTERM', async () => {
    await using cluster = await startCluster();
    const { owner, run, release } = await runHalfway(cluster);

    const ended = kill(owner, 'SIGTERM');
    slowCalls(cluster.target, () => 100);
    release();

    expect(await ended).toMatchObject({ code: 0 });
    expect(cluster.target.calls.length).toBeLessThan(60);
    await expectCompletion(cluster, run, { repeats: 0 });
  });

  test.concurrent('when PostgreSQL restarts', async () => {
    const postgres = await startPostgres();
    using _ = { [Symbol.dispose]: () => postgres.remove() };
    await using cluster = await startCluster(['--database', postgres.url]);
    const server = await cluster.serve();
    const { held, release } = holdCalls(cluster.target, ({ id }) => id > 20);
    const run = await cluster.connect(server).start(cluster.job(60, SMALL_WINDOW));
    await until('the calls hang', () => held.length === 2);

    postgres.stop('immediate');
    release();
    await until('the server misses its database', () => server.stderr.includes('The database is out of reach'));
    postgres.start();

    await expectCompletion(cluster, run, { repeats: WINDOW });
  });
});
