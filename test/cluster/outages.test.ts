import { connect } from '#sdk';
import { holdCalls } from '../support/hold';
import { createDatabase, startPostgres } from '../support/postgres';
import { describeWithPostgres } from '../support/stores';
import { customers, startTarget } from '../support/target';
import { until } from '../support/until';
import { Workspace } from '../support/workspace';

describeWithPostgres('while the database is down', () => {
  let postgres;
  beforeAll(async () => (postgres = await startPostgres()));
  afterAll(() => postgres.remove());

  test('a server waits to start, and one that is told to stop waits to commit', async () => {
    await using work = new Workspace();
    using target = await startTarget();
    const store = ['--database', await createDatabase(postgres.url)];
    const first = await work.serve(store);
    await using before = connect(first.address);
    const held = holdCalls(target);
    const { id } = await before.start({ input: { text: customers(3) }, grpc: target.grpc, commitInterval: 1 });
    await held.reached(1);

    postgres.stop();
    const second = work.start('serve', '--port', '0', store);
    first.child.kill('SIGTERM');
    held.release();
    await until('the second server waits', () => second.stderr.includes('waiting for the database'));
    postgres.start();
    expect((await first.ended).code).toBe(0);

    await using after = connect(await until('it listens', () => /listening on (\S+)/.exec(second.stdout)?.[1]));
    expect(await after.handle(id).result()).toMatchObject({ result: 'COMPLETED' });
    expect(target.calls.map((call) => call.id)).toEqual([1, 2, 3]);
  });
});
