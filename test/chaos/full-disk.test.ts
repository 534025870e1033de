import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { startCluster } from '../cluster/cluster';
import { createDatabase, startPostgres } from '../support/postgres';
import { until } from '../support/until';
import { mayMount, smallDisk } from './disk';
import { Random } from './random';
import { Trial } from './trial';
import { prepare } from './workloads/grpc-calls';

const MAY_MOUNT = mayMount();
const HAS_POSTGRES = Boolean(process.env.TEST_POSTGRES_URL);

/**
 * Fills the disk while rows are being called, and frees it once the server has said so. Then submits the run again if
 * it failed, and checks the promises. Returns the run as its first try ended.
 */
async function runOutOfSpace({ disk, store, fault, complaint }) {
  await using cluster = await startCluster(store);
  const folder = fault === 'full output disk' ? disk.folder : cluster.workspace.folder;
  const server = await cluster.serve('--files', folder);
  const client = cluster.connect(server);
  const trial = new Trial('full-disk', new Random(process.env.CHAOS_SEEDS ?? '1').fork(fault), 'grpc-calls');
  using workload = await prepare(folder, trial);
  const submit = () => client.start(workload.definition({ text: workload.input }), { runIdentifier: 'payroll' });

  const filled = trial.inflict(fault, 'processing', () => disk.fill(server));
  const run = await submit();
  await filled;
  await until('the server has run out of space', () => complaint.test(server.stderr));
  expect(existsSync(join(folder, 'out.csv'))).toBe(false);
  disk.free(server);

  const first = await run.result();
  const last = first.result === 'FAILED' ? await (await submit()).result() : first;
  workload.collect();
  workload.verify(last);
  return first;
}

const FULL_STORE = { fault: 'full store', complaint: /The store cannot be written/ };
const FULL_OUTPUT = { fault: 'full output disk', complaint: /"state":"FAILED"/ };

test.concurrent('a full SQLite store loses nothing', async () => {
  // SQLite's log grows to 16 MB before it is reused, and that must fit once the disk has been freed.
  using disk = smallDisk(48);
  const first = await runOutOfSpace({ ...FULL_STORE, disk, store: ['--data', join(disk.folder, 'store')] });
  expect(first.message).toMatch(/^$|The store cannot be written/);
});

// A limit on the server's files cannot reach PostgreSQL's, and cannot spare SQLite's.
if (MAY_MOUNT && HAS_POSTGRES) {
  test.concurrent('a full PostgreSQL store loses nothing', async () => {
    using disk = smallDisk(80);
    const postgres = await startPostgres({ parent: disk.folder });
    using _ = { [Symbol.dispose]: () => postgres.remove() };
    const first = await runOutOfSpace({ ...FULL_STORE, disk, store: ['--database', postgres.url] });
    expect(first.message).toMatch(/^$|The store cannot be written/);
  });
}

if (MAY_MOUNT || HAS_POSTGRES) {
  test.concurrent('a full disk for the output fails the run, and costs no call', async () => {
    using disk = smallDisk(1);
    const store = MAY_MOUNT ? ['--data', 'store'] : ['--database', await createDatabase()];
    const first = await runOutOfSpace({ ...FULL_OUTPUT, disk, store });
    expect(first).toMatchObject({ result: 'FAILED', message: expect.stringMatching(/no space left|file too large/) });
  });
}
