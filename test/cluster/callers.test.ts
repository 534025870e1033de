import { connect } from '#sdk';
import { describeWithPostgres } from '../support/stores';
import { customers, scoredCustomers } from '../support/target';
import { until } from '../support/until';
import { holdCalls, kill, portOf, startCluster } from './cluster';
import { startProxy } from './proxy';

describeWithPostgres('a caller', () => {
  test.concurrent('follows a detached run across a restart of its server', async () => {
    await using cluster = await startCluster();
    const server = await cluster.serve();
    const { held, release } = holdCalls(cluster.target, ({ id }) => id > 10);
    const run = await cluster.connect(server).start(cluster.job(20, { commitInterval: 1 }));
    await until('a call hangs', () => held.length > 0);
    const progress = run.progress();
    expect((await progress.next()).value).toMatchObject({ state: 'RUNNING', rows: { succeeded: 10 } });

    await kill(server);
    release();
    const restarted = cluster.serve('--port', `${portOf(server)}`);
    let last;
    for await (last of progress);

    await restarted;
    expect(last).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 20 }, tries: 1 });
    expect(cluster.workspace.read('out.csv')).toBe(scoredCustomers(20));
  });

  test.concurrent("gives up with UNKNOWN when its server's database freezes", async () => {
    await using cluster = await startCluster();
    const url = new URL(cluster.storeFlags[1]);
    using proxy = await startProxy(Number(url.port));
    url.port = String(proxy.port);
    await using client = connect((await cluster.serve('--database', url.href)).address, { reconnectTimeout: 0 });
    cluster.target.before = ({ id }) => id === 10 && proxy.freeze();

    expect(await client.run(cluster.job(20))).toMatchObject({
      result: 'UNKNOWN',
      message: expect.stringContaining('The database is out of reach'),
    });
  });

  test.concurrent('starts one run when the reply to its submission is lost', async () => {
    await using cluster = await startCluster();
    using proxy = await startProxy(portOf(await cluster.serve()));
    const client = cluster.connect(proxy);
    let lost = 0;
    proxy.onReply = (chunk) => chunk.includes('payroll') && lost++ === 0 && proxy.cut();

    const run = await client.start(cluster.job(10, { name: 'payroll' }));

    expect(lost).toBe(2);
    expect(await run.result()).toMatchObject({ result: 'COMPLETED' });
    expect((await client.scheduler.listRuns({})).runs).toMatchObject([{ id: run.id, tries: 1 }]);
    expect(cluster.target.calls).toHaveLength(10);
  });

  test.concurrent(
    'that is killed leaves its attached run STOPPED, to go on when asked with no repeated call',
    async () => {
      await using cluster = await startCluster();
      const { workspace, target } = cluster;
      const server = await cluster.serve();
      const client = cluster.connect(server);
      workspace.write('in.csv', customers(20));
      workspace.write('job.json', cluster.job(0, { input: { file: 'in.csv' } }));
      const command = ['run', 'job.json', '--server', server.address, '--json'];
      const { held, release } = holdCalls(target, ({ id }) => id > 10);
      const caller = workspace.start(command);
      await until('a call hangs', () => held.length > 0);

      await kill(caller);
      const run = client.handle((await client.runs().next()).value.id);
      for await (const { state } of run.progress()) if (state === 'STOPPING') break;
      release();

      const stopped = await run.result();
      expect(stopped).toMatchObject({ result: 'STOPPED', rows: { succeeded: target.calls.length } });
      expect(workspace.has('out.csv')).toBe(false);
      expect((await workspace.rowcall(command)).json).toMatchObject({ id: run.id, result: 'COMPLETED' });
      expect(workspace.read('out.csv')).toBe(scoredCustomers(20));
      expect(target.calls).toHaveLength(20);
    },
  );
});
