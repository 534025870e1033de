import { connect } from '#sdk';
import { collect } from '../../support/collect';
import { createDatabase } from '../../support/postgres';
import { describeWithPostgres, onBothStores } from '../../support/stores';
import { customers, startTarget } from '../../support/target';
import { until } from '../../support/until';
import { Workspace } from '../../support/workspace';
import { HEADER, rows, watchFolder } from './watching';

const keysOf = (calls) => new Set(calls.map(({ key }) => key));

onBothStores((newStore) => {
  test('across kill -9, each appended row is in one run', async () => {
    await using work = new Workspace();
    using target = await startTarget();
    const flags = [...(await newStore()), '--files', '.'];
    const first = await work.serve(flags);
    await using client = connect(first.address);
    const inbox = await watchFolder({ client, work, target }, 'inbox');
    target.before = ({ id }) => id === 2 && first.child.kill('SIGKILL');
    inbox.write('log.csv', HEADER + rows(1, 3));
    await first.ended;

    inbox.append('log.csv', rows(4, 5));
    await work.serve(flags, '--port', first.address.split(':')[1]);
    await inbox.completes(5);
    // A crash may repeat a call, but only a second run would give a row a second key.
    expect(keysOf(target.calls).size).toBe(5);
    expect((await collect(client.runs())).map((run) => run.rows.total)).toEqual([2, 3]);
  });
});

describeWithPostgres('with two servers', () => {
  test('each time and each appended row starts one run', async () => {
    await using work = new Workspace();
    using target = await startTarget();
    const flags = ['--database', await createDatabase(), '--files', '.'];
    const [server] = await Promise.all([work.serve(flags), work.serve(flags)]);
    await using client = connect(server.address);
    const triggers = [{ cron: { expression: '* * * * * *', overlap: 'ALLOW' } }];
    await client.definitions.apply({ name: 'tick', input: { text: customers(1) }, triggers });
    const inbox = await watchFolder({ client, work, target }, 'inbox');
    inbox.write('log.csv', HEADER);
    for (let id = 1; id <= 5; id++) {
      inbox.append('log.csv', rows(id));
      await until(`row ${id} is called`, () => target.calls.length >= id);
    }
    await inbox.completes(5);
    expect(target.calls.map(({ id }) => id)).toEqual([1, 2, 3, 4, 5]);

    const ticks = async () =>
      (await collect(client.definitions.firings({ trigger: 'tick' }))).filter(({ state }) => state !== 'SKIPPED');
    await until('it has fired twice', async () => (await ticks()).length >= 2);
    await client.definitions.setEnabled('tick', false);
    await until('all have completed', async () => (await ticks()).every(({ state }) => state === 'COMPLETED'));
    const times = new Set((await ticks()).map(({ scheduledTime }) => +scheduledTime));
    expect(await collect(client.runs({ name: 'tick' }))).toHaveLength(times.size);
  });
});
