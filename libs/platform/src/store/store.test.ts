import { statSync } from 'node:fs';
import { createDatabase } from '../../../../test/support/postgres';
import { range } from '../../../../test/support/range';
import { describeWithPostgres } from '../../../../test/support/stores';
import { Workspace } from '../../../../test/support/workspace';
import { openStore } from './open-store';
import { lockService } from './sole-server';

const migrations = { CreateCounter1798600000000: 'CREATE TABLE counter (n integer); INSERT INTO counter VALUES (0)' };
const OLD = { name: 'test', entities: [], migrations };
const NEW = { ...OLD, migrations: { ...migrations, AddTen1798600000001: 'UPDATE counter SET n = n + 10' } };

let work, location, opened;

beforeEach(() => ([work, opened] = [new Workspace(), []]));
afterEach(async () => {
  for (const store of opened) await store.onApplicationShutdown();
  await work.close();
});

async function open(schema = OLD) {
  const store = await openStore(location, schema);
  opened.push(store);
  return store;
}

const count = async (store) => (await store.read((db) => db.query('SELECT n FROM counter')))[0].n;

function whatEveryStoreDoes() {
  test('a write that fails leaves nothing, and takes no other write with it', async () => {
    const store = await open();
    const failing = store.write(async (db) => {
      await db.query('UPDATE counter SET n = n + 100');
      throw new Error('changed my mind');
    });
    const other = store.write((db) => db.query('UPDATE counter SET n = n + 1'));

    await expect(failing).rejects.toThrow('changed my mind');
    await other;
    expect(await count(store)).toBe(1);
  });

  test('writes that overlap, from two connections, all count', async () => {
    const stores = [await open(), await open()];
    const increment = async (db) => {
      await db.query('SELECT n FROM counter');
      await db.query('UPDATE counter SET n = n + 1');
    };

    await Promise.all(range(1, 30).map((i) => stores[i % 2].write(increment)));

    expect(await count(stores[0])).toBe(30);
  });

  test('each migration runs once, though two open the store together', async () => {
    await open(OLD);

    const [store] = await Promise.all([open(NEW), open(NEW)]);

    expect(await count(store)).toBe(10);
  });

  test('a store from a newer version is refused', async () => {
    await open(NEW);

    await expect(open(OLD)).rejects.toThrow('written by a newer rowcall');
  });
}

describe('SQLite', () => {
  beforeEach(() => (location = { data: work.path('data') }));
  whatEveryStoreDoes();

  test('its folder is private, and hidden from git', async () => {
    await open();

    expect(['data', 'data/test.db'].map((name) => statSync(work.path(name)).mode & 0o777)).toEqual([0o700, 0o600]);
    expect(work.read('data/.gitignore')).toBe('*\n');
  });

  test('only one server at a time runs a service on it', async () => {
    const unlock = await lockService(location.data, 'executor');

    await expect(lockService(location.data, 'executor')).rejects.toThrow('Another server already runs the executor');
    unlock();
    (await lockService(location.data, 'executor'))();
  });
});

describeWithPostgres('PostgreSQL', () => {
  beforeEach(async () => (location = { database: await createDatabase() }));
  whatEveryStoreDoes();
});
