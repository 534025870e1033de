import { postgresWarehouse } from '../../../../test/support/warehouse';
import { addressOf, ENGINES, signal, warehouse } from './fixtures/warehouse';
import { readQuery } from '#connectors/databases/read-query';

const VARIABLES = new Map([
  ['who', "O'Neil"],
  ['since', '2026-01-31T20:00:00Z'],
  ['day', '2026-02-01'],
]);

async function read(db, query, queryParameters = [], meanwhile = async () => {}) {
  const table = await readQuery({ ...db.address, variables: VARIABLES }, { query, queryParameters }, signal);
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

describe("a query in the database's zone", () => {
  const ORDERS = `(VALUES (1, '2026-01-31 16:00Z'::timestamptz), (2, '2026-01-31 19:00Z'), (3, '2026-01-31 21:00Z')) AS orders (id, at)`;

  async function inZone(zone) {
    const { database, sql } = await postgresWarehouse();
    await sql(`ALTER DATABASE ${database.split('/').at(-1)} SET timezone = '${zone}'`);
    const db = { address: addressOf(database) };
    const cells = async (...query) => (await read(db, ...query)).records.flatMap(({ cells }) => cells);
    return { cells, ids: (condition, ...values) => cells(`SELECT id FROM ${ORDERS} WHERE ${condition}`, values) };
  }

  test('selects the rows that psql does', async () => {
    const { ids } = await inZone('Asia/Kolkata');
    expect(await ids("at::date = '2026-02-01'")).toEqual([2, 3]);
    expect(await ids('at::date = $1', '{since:yyyy-MM-dd}')).toEqual([1]);
    expect(await ids('at >= $1', '{day:yyyy-MM-dd}')).toEqual([2, 3]);
  });

  test.each(['Asia/Kolkata', 'America/St_Johns', 'Europe/London'])('gives instants in UTC from %s', async (zone) => {
    const instants = ['2026-01-01T01:30:00.123456Z', '2026-07-31T23:59:59Z', '1800-01-01T00:00:00.5Z', 'infinity'];
    const { cells } = await inZone(zone);
    expect(await cells(`SELECT unnest('{${instants.join()}}'::timestamptz[])`)).toEqual(instants);
  });

  test.each(['{since}', '{since:yyyy-MM-ddTHH:mm:ssK}', '{since:o}', "{since:yyyy-MM-dd HH:mm 'UTC'}"])(
    'takes %s, which keeps its offset',
    async (parameter) => {
      const { ids } = await inZone('America/New_York');
      expect(await ids('at > $1;', parameter)).toEqual([3]);
    },
  );

  test.each(['{since:yyyy-MM-dd HH:mm:ss}', '{since:s}', '{since:yyyy-MM-dd}', '{since:yyyy-MM-dd} {since:h:mm tt}'])(
    'refuses %s for an instant, even where the clocks show UTC in winter',
    async (parameter) => {
      const { ids } = await inZone('Europe/London');
      await expect(ids('id > $1 AND at > $2', '0', parameter)).rejects.toThrow(
        /leaves out the offset of since, so the database would read \$2 as a time in Europe\/London .* with K/,
      );
    },
  );

  test('takes a time without its offset where the zone is UTC', async () => {
    const { ids } = await inZone('Etc/UTC');
    expect(await ids('at > $1', '{since:s}')).toEqual([3]);
  });
});
