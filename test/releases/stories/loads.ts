import { HEADER, rows as lines } from '../../e2e/triggers/watching';
import { collect } from '../../support/collect';
import { until } from '../../support/until';
import { postgresWarehouse, sqliteWarehouse } from '../../support/warehouse';

export const stories = {
  async 'a file that was loaded is not loaded again'({ work, rowcall }) {
    work.write('once.csv', 'id\n1\n2\n');
    work.write('once.json', { input: { file: 'once.csv' }, output: { database: 'once.db', table: 'ids' } });
    await rowcall('run', 'once.json');

    return async ({ rowcall }) => {
      expect((await rowcall('run', 'once.json')).json.result).toBe('ALREADY_COMPLETE');
      expect(await sqliteWarehouse(work.path('once.db')).rows('SELECT id FROM ids')).toEqual(['1', '2']);
    };
  },

  async 'watched files are known by their rows, and need a reload only if they have had none'({ work, client }) {
    const database = 'watched.db';
    const triggers = [{ folder: { path: 'watched', settle: { nanos: 50e6 } } }];
    const completes = (count) =>
      until(`${count} firings have completed`, async () => {
        return (await collect(client.definitions.firings({ trigger: 'watched', state: 'COMPLETED' }))).length === count;
      });
    work.write('watched/a.csv', HEADER + lines(1, 500));
    await client.definitions.apply({ name: 'watched', output: { database, table: 't' }, triggers });
    await completes(1);
    await client.batches.rollback(database, 1);
    await client.definitions.reload('a.csv', 'watched');
    await completes(2);
    work.write('watched/b.csv', HEADER + lines(1001, 1005));
    await completes(3);
    await client.batches.rollback(database, 3);

    return async ({ client }) => {
      work.write('watched/c.csv', HEADER + lines(251, 750));
      const states = async () =>
        (await collect(client.definitions.files({ trigger: 'watched' }))).map((it) => it.state);
      await until('the new file is known', async () => (await states()).length === 3);
      expect(await states()).toEqual(['TAKEN', 'NEEDS_RELOAD', 'HELD']);
    };
  },

  async 'loaded batches are listed, redriven, added to and rolled back'({ work, rowcall, store }) {
    const { database, sql, rows } =
      store[0] === '--data' ? sqliteWarehouse(work.path('warehouse.db')) : await postgresWarehouse();
    await sql('CREATE TABLE readings (id integer PRIMARY KEY, level integer, ebatch bigint)');
    const readings = () => rows('SELECT id, level, ebatch FROM readings ORDER BY id');
    work.write('load.json', {
      name: 'load',
      output: { database, table: 'readings' },
      rejects: { file: 'load-rejects.csv' },
      maxFailures: 1,
    });
    work.write('monday.csv', 'id,level\n1,10\n2,20\n');
    work.write('tuesday.csv', 'id,level\n3,30\n4,high\n');
    work.write('wednesday.csv', 'id,level\n5,50\n');
    await rowcall('run', 'load.json', '--input', 'monday.csv');
    const { json: tuesday } = await rowcall('run', 'load.json', '--input', 'tuesday.csv');
    expect(await readings()).toEqual(['1 10 1', '2 20 1', '3 30 2']);

    return async ({ rowcall }) => {
      const { batches } = (await rowcall('batches', '--target', database)).json;
      expect(batches.map(({ ebatch, eddFile }) => `${ebatch} ${eddFile}`).sort()).toEqual([
        `1 ${work.path('monday.csv')}`,
        `2 ${work.path('tuesday.csv')}`,
      ]);

      work.write('levels.csv', work.read('load-rejects.csv').replace('4,high', '4,40'));
      expect(await rowcall('redrive', tuesday.id, 'levels.csv')).toMatchObject({ code: 0 });
      expect(await rowcall('run', 'load.json', '--input', 'wednesday.csv')).toMatchObject({ code: 0 });
      expect(await readings()).toEqual(['1 10 1', '2 20 1', '3 30 2', '4 40 2', '5 50 3']);

      expect(await rowcall('rollback', '1', '--target', database)).toMatchObject({ code: 0 });
      expect(await readings()).toEqual(['3 30 2', '4 40 2', '5 50 3']);
      expect(await rowcall('rollback', '2', '--target', database)).toMatchObject({ code: 0 });
      expect(await readings()).toEqual(['5 50 3']);
    };
  },
};
