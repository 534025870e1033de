import { connect } from '#sdk';
import { appendFileSync } from 'node:fs';
import { HEADER, rows } from '../../e2e/triggers/watching';
import { collect } from '../../support/collect';
import { holdCalls } from '../../support/hold';
import { range } from '../../support/range';
import { customers, scoredCustomers, startTarget } from '../../support/target';
import { until } from '../../support/until';

const completedRows = async (client, trigger) =>
  (await collect(client.definitions.firings({ trigger, state: 'COMPLETED' }))).reduce((sum, it) => sum + it.rows, 0);

export const stories = {
  async 'a user signs in with the same password and token, and keeps the role'({ start, rowcall }) {
    const adding = start('users', 'add', 'dashboards', '--password-stdin');
    adding.child.stdin.end('correct horse\n');
    await adding.ended;
    const { token } = (await rowcall('users', 'token', 'dashboards')).json;

    return async ({ server }) => {
      for (const credentials of [{ token }, { user: 'dashboards', password: 'correct horse' }]) {
        await using viewer = connect(server.address, credentials);
        expect(await collect(viewer.runs())).not.toEqual([]);
        await expect(viewer.start({ input: { text: 'id\n1' } })).rejects.toMatchObject({ code: 7 });
      }
    };
  },

  async 'a watched file goes on where it was, and a copy of it is held'({ work, rowcall, client, keep }) {
    const target = keep(await startTarget());
    work.write('inbox/log.csv', HEADER + rows(1, 5));
    work.write('inbox.json', {
      name: 'inbox',
      grpc: target.grpc,
      triggers: [{ folder: { path: 'inbox', pattern: '*.csv', settle: '50ms' } }],
    });
    await rowcall('apply', 'inbox.json');
    await until('the file is taken', async () => (await completedRows(client, 'inbox')) === 5);

    return async ({ client }) => {
      work.write('inbox/copy.csv', HEADER + rows(1, 5));
      const held = await until('a file is held', async () => {
        return (await collect(client.definitions.files({ trigger: 'inbox', states: ['HELD'] })))[0];
      });
      appendFileSync(work.path('inbox/log.csv'), rows(6, 8));
      await until('the new rows are taken', async () => (await completedRows(client, 'inbox')) >= 8);

      expect(held.path).toMatch(/copy\.csv$/);
      expect(target.calls.map(({ id }) => id)).toEqual(range(1, 8));
    };
  },

  async 'a schedule keeps its next time, and stays disabled'({ work, rowcall, client }) {
    const triggers = ['0 0 29 2 *', '0 1 29 2 *'].map((expression) => ({ cron: { expression } }));
    work.write('leap.json', { name: 'leap', input: { text: 'id\n1' }, triggers });
    await rowcall('apply', 'leap.json');
    await client.definitions.setEnabled('leap/1', false);
    const before = await client.definitions.triggers('leap');

    return async ({ client }) => {
      expect(before.map(({ enabled }) => enabled)).toEqual([true, false]);
      const essence = ({ name, enabled, nextTimes }) => ({ name, enabled, nextTimes });
      expect((await client.definitions.triggers('leap')).map(essence)).toEqual(before.map(essence));
    };
  },

  async 'a run whose server was killed is taken over, with the same keys'({ work, client, keep }) {
    const target = keep(await startTarget());
    const held = keep(holdCalls(target, ({ id }) => id === 5));
    work.write('killed.csv', customers(8));
    const job = { input: { file: 'killed.csv' }, grpc: target.grpc, output: { file: 'killed-out.csv' } };
    const { id } = await client.start({ ...job, commitInterval: 1, timeout: { seconds: 600 } });
    await held.reached(1);

    return async ({ client }) => {
      await held.reached(2);
      held.release();

      expect(await client.handle(id).result()).toMatchObject({ result: 'COMPLETED' });
      expect(target.calls.map(({ id }) => id)).toEqual([...range(1, 5), ...range(5, 8)]);
      expect(held.calls[1].key).toBe(held.calls[0].key);
      expect(work.read('killed-out.csv')).toBe(scoredCustomers(8));
    };
  },
};
