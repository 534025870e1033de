import { EntitySchema } from 'typeorm';
import { createDatabase } from '../../../../test/support/postgres';
import { describeWithPostgres } from '../../../../test/support/stores';
import { Workspace } from '../../../../test/support/workspace';
import { findByKey, insertNew, updateByKey } from './by-key';
import { openStore } from './open-store';
import { BINARY } from './schema';

const Part = new EntitySchema({
  name: 'parts',
  columns: {
    owner: { type: String, primary: true },
    firstRow: { type: Number, primary: true },
    done: { type: Boolean },
    spans: { type: 'simple-json' },
    data: { type: BINARY, nullable: true },
  },
});
const CreateParts1798600000000 = `CREATE TABLE parts (
    owner text, first_row bigint, done boolean, spans text, data bytea, PRIMARY KEY (owner, first_row))`;

const key = (firstRow) => ({ owner: "o'clock", firstRow });
const part = (firstRow, more) => ({ ...key(firstRow), done: false, spans: [[1, 2]], data: Buffer.of(0, 255), ...more });
const work = new Workspace();
afterAll(() => work.close());

describe('SQLite', () => {
  declareTests(() => ({ data: work.path('data') }));
});
describeWithPostgres('PostgreSQL', () => {
  declareTests(async () => ({ database: await createDatabase() }));
});

function declareTests(newLocation) {
  let store;
  const all = () => store.read((db) => db.find(Part, { order: { firstRow: 'ASC' } }));
  const update = (where, changes) => store.write((db) => updateByKey(db, Part, where, changes));

  beforeAll(async () => {
    store = await openStore(await newLocation(), {
      name: 'test',
      entities: [Part],
      migrations: { CreateParts1798600000000 },
    });
  });
  beforeEach(() =>
    store.write(async (db) => {
      await db.query('DELETE FROM parts');
      await insertNew(db, Part, [part(1), part(2)]);
    }),
  );
  afterAll(() => store.onApplicationShutdown());

  test('an insert passes over a key that is taken', async () => {
    await store.write((db) => insertNew(db, Part, [part(2, { done: true }), part(3, { done: true })]));
    expect(await all()).toEqual([part(1), part(2), part(3, { done: true })]);
  });

  test('a record is found as it was written', async () => {
    const find = (firstRow) => store.write((db) => findByKey(db, Part, key(firstRow), store.forUpdate));
    expect([await find(2), await find(3)]).toEqual([part(2), undefined]);
  });

  test('an update changes what it is given, in one row, and says whether there was one', async () => {
    const changes = { done: true, data: null, spans: undefined };
    expect([await update(key(2), changes), await update(key(3), changes)]).toEqual([true, false]);
    expect(await all()).toEqual([part(1), part(2, { done: true, data: null })]);
  });

  test('a key with an undefined part matches nothing', async () => {
    expect(await update(key(undefined), { done: true })).toBe(false);
    expect(await all()).toEqual([part(1), part(2)]);
  });
}
