import { ENGINES, signal, warehouse } from './fixtures/warehouse';
import { readQuery } from './read-query';

async function read(db, query, queryParameters = [], meanwhile = async () => {}) {
  const table = await readQuery(
    { ...db.address, variables: new Map([['who', "O'Neil"]]) },
    { query, queryParameters },
    signal,
  );
  try {
    const records = [];
    for await (const batch of table.records) {
      if (records.length === 0) await meanwhile();
      records.push(...batch);
    }
    return { fields: table.fields, records };
  } finally {
    await table[Symbol.asyncDispose]();
  }
}

describe.each(ENGINES)('%s', (engine) => {
  test('binds parameters, leaves the SQL alone and keeps values exact', async () => {
    const db = await warehouse(
      engine,
      'CREATE TABLE t (id bigint, name text)',
      "INSERT INTO t VALUES (9007199254740993, 'O''Neil'), (2, '')",
    );
    expect(
      await read(db, "SELECT id, 1.5 AS id, '{who}' AS a, '' AS b, NULL AS c FROM t WHERE name = $1;", ['{who}']),
    ).toEqual({
      fields: ['id', 'id_2', 'a', 'b', 'c'],
      records: [{ line: 1, cells: [{ json: '9007199254740993' }, 1.5, '{who}', '', null] }],
    });
  });

  test('reads one moment of a table that changes meanwhile', async () => {
    const db = await warehouse(
      engine,
      engine === 'SQLite' ? 'PRAGMA journal_mode = WAL' : 'SELECT 1',
      'CREATE TABLE t AS WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 5000) SELECT n FROM s',
    );
    const { records } = await read(db, 'SELECT n FROM t', [], () => db.sql('DELETE FROM t'));
    expect(records.at(-1)).toEqual({ line: 5000, cells: [5000] });
  });

  test.each(['DELETE FROM t RETURNING n', 'SELECT 1; COMMIT; DELETE FROM t'])('refuses %s', async (query) => {
    const db = await warehouse(engine, 'CREATE TABLE t AS SELECT 1 AS n');
    await expect(read(db, query)).rejects.toThrow('output.database: ');
    expect(await db.rows('SELECT n FROM t')).toEqual(['1']);
  });
});

test("PostgreSQL's own types arrive as the readers spell them", async () => {
  const db = await warehouse('PostgreSQL');
  const query = `SELECT 1.10, 'NaN'::real, true, '2025-01-31'::date, '2025-01-31 14:30:00.123456+01'::timestamptz, '{"a":\n1}'::json`;
  const [{ cells }] = (await read(db, query)).records;
  expect(cells).toEqual([
    { json: '1.10' },
    'NaN',
    true,
    '2025-01-31',
    '2025-01-31T13:30:00.123456Z',
    { json: '{"a": 1}' },
  ]);
});
