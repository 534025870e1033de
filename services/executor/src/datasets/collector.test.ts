import { openStore } from '#platform/store/open-store';
import { createDatabase } from '../../../../test/support/postgres';
import { describeWithPostgres } from '../../../../test/support/stores';
import { Workspace } from '../../../../test/support/workspace';
import { EXECUTOR_SCHEMA } from '../schema';
import { Collector } from './collector';
import { Datasets } from './datasets';
import { DatasetRecord } from './records';

const DAY_MS = 24 * 60 * 60_000;

describe('SQLite', () => {
  declareTests((work) => ({ data: work.path('data') }));
});
describeWithPostgres('PostgreSQL', () => {
  declareTests(async () => ({ database: await createDatabase() }));
});

function declareTests(newLocation) {
  test('a dataset that no run uses goes after a day, unless it is held and wanted, or used again', async () => {
    await using work = new Workspace();
    const store = await openStore(await newLocation(work), EXECUTOR_SCHEMA);
    await using _ = { [Symbol.asyncDispose]: () => store.onApplicationShutdown() };
    const datasets = new Datasets(store);
    const collector = new Collector(datasets, store);
    async function add(name, days, held) {
      const { id } = await datasets.create({ kind: 'input', name, fields: [], header: true });
      const touchedAt = Math.floor(store.now() - days * DAY_MS);
      await store.write((db) => db.update(DatasetRecord, { id }, { touchedAt, held }));
      return id;
    }
    async function survivors() {
      await collector.collect(new AbortController().signal);
      return (await store.read((db) => db.find(DatasetRecord))).map(({ name }) => name).sort();
    }
    await Promise.all([add('new', 0.9, false), add('old', 1.1, false), add('forgotten', 2, true)]);
    const wanted = await add('wanted', 2, true);

    expect(await survivors()).toEqual(['forgotten', 'new', 'wanted']);
    await collector.releaseExcept(new Set([wanted]));
    expect(await survivors()).toEqual(['new', 'wanted']);

    // A run takes the upload just after the collector has listed it.
    const reused = await add('reused', 2, false);
    const read = store.read.bind(store);
    jest.spyOn(store, 'read').mockImplementationOnce(async (query) => {
      const listed = await read(query);
      await datasets.update(reused);
      return listed;
    });
    expect(await survivors()).toEqual(['new', 'reused', 'wanted']);
  });
}
