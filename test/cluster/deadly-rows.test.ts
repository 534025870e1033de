import { describeWithPostgres } from '../support/stores';
import { kill, portOf, startCluster } from './cluster';
import { startProxy } from './proxy';

/** Kills the server each time that the row is called, and starts it again. Resolves to the run once it has ended. */
async function runPoisoned(cluster, { serve, start, row }) {
  let server = await serve();
  using proxy = await startProxy(portOf(server));
  let restarted;
  let deaths = 0;
  cluster.target.before = ({ id }) => {
    // A run that would loop for ever completes instead.
    if (id !== row || ++deaths > 10) return undefined;
    proxy.upstream = undefined;
    return (restarted = kill(server).then(async () => (proxy.upstream = portOf((server = await serve())))));
  };
  const run = await (await start(proxy)).result();
  await restarted;
  return run;
}

function firstLineNamedBy({ message }) {
  return Number(/^A worker died .* lines? (\d+)/.exec(message)?.[1]);
}

describeWithPostgres('a row that kills its batch-processor every time', () => {
  test.concurrent('fails the run, and is named', async () => {
    await using cluster = await startCluster();
    const run = await runPoisoned(cluster, {
      row: 3,
      serve: () => cluster.serve('--only', 'batch-processor'),
      async start({ address }) {
        const server = await cluster.serve('--only', 'scheduler,executor', '--batch-processor', address);
        return cluster.connect(server).start(cluster.job(60, { commitInterval: 1 }));
      },
    });

    expect(run).toMatchObject({ result: 'FAILED', rows: { succeeded: 2, rejected: 0 } });
    expect(firstLineNamedBy(run)).toBe(4);
    expect(cluster.workspace.has('out.csv')).toBe(false);
  });
});

test.concurrent(
  'a row that kills the whole server is named, however far it lies beyond the last checkpoint',
  async () => {
    await using cluster = await startCluster(['--data', 'store']);
    const run = await runPoisoned(cluster, {
      row: 30,
      serve: () => cluster.serve(),
      start: (proxy) => cluster.connect(proxy).start(cluster.job(60, { concurrency: 32 })),
    });

    expect(run).toMatchObject({ result: 'FAILED' });
    expect(firstLineNamedBy(run)).toBe(31);
  },
);
