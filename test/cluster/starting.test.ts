import Database from 'better-sqlite3';
import { setTimeout } from 'node:timers/promises';
import { freePort } from '../support/ports';
import { query } from '../support/postgres';
import { describeWithPostgres, onBothStores } from '../support/stores';
import { scoredCustomers } from '../support/target';
import { kill, startCluster } from './cluster';
import { startProxy } from './proxy';

describeWithPostgres('servers', () => {
  test.concurrent('start at the same moment on an empty database', async () => {
    await using cluster = await startCluster();
    const servers = await Promise.all([cluster.serve(), cluster.serve(), cluster.serve()]);
    const [first, ...others] = servers.map((server) => cluster.connect(server));

    const { id } = await first.start(cluster.job(10));

    for (const client of others) expect(await client.handle(id).result()).toMatchObject({ result: 'COMPLETED' });
    expect(cluster.target.calls).toHaveLength(10);
  });

  test.concurrent('start before the services that they call, and take a run meanwhile', async () => {
    await using cluster = await startCluster();
    const [executor, processor] = [await freePort(), await freePort()];
    const scheduler = await cluster.serve('--only', 'scheduler', '--executor', `127.0.0.1:${executor}`);

    const running = cluster.connect(scheduler).run(cluster.job(10));
    running.catch(() => {});
    // Longer than the SDK would go on trying an address at which nothing has answered.
    await setTimeout(3500);
    await cluster.serve('--only', 'executor', '--port', `${executor}`, '--batch-processor', `127.0.0.1:${processor}`);
    await cluster.serve('--only', 'batch-processor', '--port', `${processor}`);

    expect(await running).toMatchObject({ result: 'COMPLETED' });
    expect(cluster.workspace.read('out.csv')).toBe(scoredCustomers(10));
  });

  test.concurrent('get over losing the database while their queues connect', async () => {
    await using cluster = await startCluster();
    const url = new URL(cluster.storeFlags[1]);
    using proxy = await startProxy(Number(url.port));
    url.port = String(proxy.port);
    // Only a queue's connection sets a search path, and the first thing that it asks for is the server's version.
    let [connecting, cuts] = [false, 0];
    proxy.onRequest = (chunk) => {
      connecting ||= chunk.includes('SET search_path');
      if (connecting && chunk.includes('server_version') && cuts++ === 0) proxy.cut();
    };
    const server = await cluster.serve('--database', url.href);

    const run = await cluster.connect(server).start(cluster.job(10));

    expect(await run.result()).toMatchObject({ result: 'COMPLETED' });
    expect(cuts).toBeGreaterThan(0);
  });
});

onBothStores((newStore) => {
  test.concurrent('a store from a newer release is refused', async () => {
    await using cluster = await startCluster(await newStore());
    const { workspace, storeFlags } = cluster;
    await kill(await cluster.serve(), 'SIGTERM');
    const sql = `INSERT INTO rowcall_executor_migrations (timestamp, name) VALUES (4102444800000, 'Future4102444800000')`;
    if (storeFlags[0] === '--database') await query(storeFlags[1], sql);
    else new Database(workspace.path('store/executor.db')).exec(sql).close();

    const { code, stdout, stderr } = await workspace.rowcall('serve', '--port', '0', storeFlags);

    expect(stderr).toContain('written by a newer rowcall (it has Future4102444800000)');
    expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
  });
});
