import { startCluster } from './cluster';

// Loaded into the server, this ends it as the kernel would, each time that out.csv is about to appear.
const KILLER = `
  const files = require('node:fs/promises');
  const { rename } = files;
  files.rename = (from, to) => (to.endsWith('out.csv') ? process.kill(process.pid, 'SIGKILL') : rename(from, to));`;

test('a delivery that kills its process every time fails the run, and a restart delivers', async () => {
  await using cluster = await startCluster(['--data', 'store']);
  const { workspace, target } = cluster;
  workspace.write('killer.cjs', KILLER);
  workspace.env.NODE_OPTIONS = `--require ${workspace.path('killer.cjs')}`;

  const server = await cluster.serve();
  const { id } = await cluster.connect(server).start(cluster.job(3));
  await server.ended;
  for (let deaths = 1; deaths < 5; deaths++) {
    await workspace.rowcall('serve', '--port', '0', cluster.storeFlags, '--files', '.', '--threads', '1');
  }

  delete workspace.env.NODE_OPTIONS;
  const client = cluster.connect(await cluster.serve());
  expect(await client.handle(id).result()).toMatchObject({
    result: 'FAILED',
    message: expect.stringContaining('A worker died 5 times in a row while it delivered'),
  });
  await client.scheduler.restartRun({ id });
  expect(await client.handle(id).result()).toMatchObject({ result: 'COMPLETED' });
  expect(workspace.has('out.csv')).toBe(true);
  expect(target.calls).toHaveLength(3);
});
