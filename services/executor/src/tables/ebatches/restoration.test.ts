import fc from 'fast-check';
import { ENGINES, into, warehouse } from '../fixtures/warehouse';

const own = { ebatch: { eddFile: 'in.csv', eddType: 'Live test', reuse: false }, allowance: 1000 };
const updating = (fields, cells) => {
  const origins = fields.map((name) => ({ name, from: 'chosen' }));
  return into('t', fields, cells, { key: ['id'], update: { unchanged: [], origins } });
};

/** For each type: an awkward old value in SQL, and a new one. */
const VALUES = {
  PostgreSQL: [
    ['float8', "'0.1'::float8 + '0.2'", '1'],
    ['real', "'-0'", '1'],
    ['numeric', '1.500', '2'],
    ['money', '12.34', '2'],
    ['char(4)', "'a'", 'b'],
    ['text', "E'\\\\N\\t\"é'", ''],
    ['bytea', "'\\x00ff'", '\\x01'],
    ['json', `'{"b": 1,  "b": 2}'`, '[]'],
    ['jsonb', "'null'", '{}'],
    ['timestamptz', "'0044-03-15 12:00:00.000001+01 BC'", '2026-01-01T00:00:00Z'],
    ['interval', "'-1 day +2 hours'", 'P1D'],
    ['int[]', "'[0:1]={1,NULL}'", '[2]'],
    ['bit(3)', "B'101'", '111'],
    ['point', "'(0.1,2)'", '(1,1)'],
    ['inet', "'10.0.0.1'", '10.0.0.2'],
    ['boolean', 'NULL', 'true'],
  ],
  SQLite: [
    ['', "x'00ff'", 'a'],
    ['', '9007199254740993', 'a'],
    ['', '1.0', 'a'],
    ['', "'1'", 'a'],
    ['REAL', '0.1 + 0.2', '1'],
    ['REAL', '9e999', '1'],
    ['TEXT', "CAST(x'e900e9' AS TEXT)", 'a'],
    ['INTEGER', "'text'", '1'],
    ['DATETIME', 'NULL', '2026-01-01 00:00:00'],
  ],
};

describe.each(ENGINES.filter((engine) => engine === 'SQLite' || process.env.TEST_POSTGRES_URL))('%s', (engine) => {
  test('a rollback restores a value of every type exactly', async () => {
    const values = VALUES[engine];
    const names = values.map((_, at) => `c${at}`);
    const db = await warehouse(
      engine,
      `CREATE TABLE t (id integer PRIMARY KEY, ${values.map(([type], at) => `c${at} ${type}`).join()})`,
      `INSERT INTO t VALUES (1, ${values.map(([, old]) => old).join()})`,
    );
    const exact = (name) =>
      engine === 'SQLite' ? `typeof(${name}) || quote(${name}) || hex(${name})` : `${name}::text`;
    const read = async () =>
      Object.values((await db.sql(`SELECT ${names.map((it) => `${exact(it)} AS ${it}`).join()} FROM t`))[0]);
    const before = await read();

    const outcome = await db.load(updating(['id', ...names], [['1', ...values.map(([, , now]) => now)]]), own);
    expect(outcome.rejects).toEqual([]);
    expect((await read()).filter((value, at) => value === before[at])).toEqual([]);
    await db.rollBack(1);
    expect(await read()).toEqual(before);
  });

  test('updates and upserts do what a model does, and rolling them back retraces every state', async () => {
    const row = fc.tuple(fc.integer({ min: 1, max: 6 }), fc.integer({ min: -1, max: 3 }));
    const loads = fc.array(fc.tuple(fc.boolean(), fc.array(row, { minLength: 1, maxLength: 8 })), {
      minLength: 1,
      maxLength: 3,
    });
    const check = fc.asyncProperty(loads, async (steps) => {
      const db = await warehouse(
        engine,
        'CREATE TABLE t (id integer PRIMARY KEY, n integer CHECK (n >= 0), ebatch bigint)',
        'INSERT INTO t VALUES (1, 9, NULL), (2, 9, NULL), (3, 9, NULL)',
      );
      const read = () => db.rows('SELECT * FROM t ORDER BY id');
      const model = new Map([1, 2, 3].map((id) => [id, { n: 9, ebatch: null }]));
      const states = [];
      for (const [at, [upserts, rows]] of steps.entries()) {
        states.push(await read());
        const seen = new Set();
        for (const [id, n] of rows) {
          if (n < 0 || (!upserts && (seen.has(id) || !model.has(id)))) continue;
          seen.add(id);
          model.set(id, { ebatch: at + 1, ...model.get(id), n });
        }
        const destination = upserts
          ? into('t', ['id', 'n'], rows, { key: ['id'], onConflict: 'UPDATE' })
          : updating(['id', 'n'], rows);
        await db.load(destination, own);
        expect(await read()).toEqual(
          [...model].sort(([a], [b]) => a - b).map(([id, it]) => `${id} ${it.n} ${it.ebatch}`),
        );
      }
      while (states.length > 0) {
        await db.rollBack(states.length);
        expect(await read()).toEqual(states.pop());
      }
    });
    await fc.assert(check, { seed: 20, numRuns: 12 });
  });

  test('rows that a later batch has updated are not removed before that is rolled back', async () => {
    const db = await warehouse(engine, 'CREATE TABLE t (id text PRIMARY KEY, n integer, ebatch bigint)');
    await db.load(into('t', ['id', 'n'], [['a', 1]]), own);
    await db.load(into('t', ['id', 'n'], [['b', 1]]), own);
    await db.load(updating(['id', 'n'], [['a', 2]]), own);
    await db.load(into('t', ['id', 'n'], [['a', 2]], { key: ['id'], onConflict: 'UPDATE' }), own);

    await expect(db.rollBack(1, false, { skipChanged: true })).rejects.toThrow('updated by batches 4, 3');
    await db.rollBack(2);
    expect(await db.rows('SELECT * FROM t')).toEqual(['a 2 1']);
    await db.rollBack(4);
    await expect(db.rollBack(1, true)).rejects.toThrow('updated by batch 3');
    await db.rollBack(3);
    await db.rollBack(1);
    expect(await db.rows('SELECT * FROM t')).toEqual([]);
  });

  test('what protobuf gives for an unset field is not written', async () => {
    const db = await warehouse(
      engine,
      'CREATE TABLE t (id integer PRIMARY KEY, a text, b text, c text)',
      "INSERT INTO t VALUES (1, 'a', 'b', 'c')",
    );
    const fields = ['id', 'a', 'b', 'c'];
    const update = { unchanged: [], origins: fields.map((name) => ({ name, from: 'reply' })), emptyIsUnset: true };
    await db.load(into('t', fields, [[1, '', { json: '[]' }, 'new']], { key: ['id'], update }), own);
    expect(await db.rows('SELECT * FROM t')).toEqual(['1 a b new']);
  });

  test("an insert does not join an update's batch of the same name", async () => {
    const db = await warehouse(engine, 'CREATE TABLE t (id integer PRIMARY KEY, n integer, ebatch bigint)');
    await db.load(into('t', ['id', 'n'], [[1, 1]], { key: ['id'], onConflict: 'UPDATE' }), own);
    expect((await db.load(into('t', ['id'], [[2]]))).ebatch).toBe(2);
  });
});
