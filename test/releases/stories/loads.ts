import { postgresWarehouse, sqliteWarehouse } from '../../support/warehouse';

export const stories = {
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
