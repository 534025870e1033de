import Sqlite from 'better-sqlite3';
import { randomUUID } from 'node:crypto';
import { mkdirSync, rmSync } from 'node:fs';
import { Client } from 'pg';
import { connect } from '#sdk';
import { collect } from '../../support/collect';
import { freePort } from '../../support/ports';
import { describeWithPostgres } from '../../support/stores';
import { customers, startTarget } from '../../support/target';
import { until } from '../../support/until';
import { postgresWarehouse, sqliteWarehouse } from '../../support/warehouse';
import { Workspace } from '../../support/workspace';

const work = new Workspace();
let address, client, target, db;

beforeAll(async () => {
  work.env.ROWCALL_SECRET_WAREHOUSE = 'secret.db';
  ({ address } = await work.serve('--files', '.'));
  client = connect(address);
});
beforeEach(async () => {
  target = await startTarget();
  db = sqliteWarehouse(work.path(`${randomUUID()}.db`));
});
afterEach(() => target.stop());
afterAll(async () => {
  await client.close();
  await work.close();
});

const into = (table, more) => ({ table, database: db.database, ...more });
const rejectsOf = async ({ id }) => (await collect(client.handle(id).rejects())).map((it) => `${it._line} ${it._code}`);
const again = () => ({ runIdentifier: expect.getState().currentTestName });

describe('into SQLite', () => {
  declareLoads();
});
describeWithPostgres('into PostgreSQL', () => {
  beforeEach(async () => {
    db = await postgresWarehouse();
  });
  declareLoads();
});

/** Keeps others from writing to table t, until `unlock`. */
async function lockTable() {
  if (!db.database.startsWith('postgres:')) {
    const sqlite = new Sqlite(db.database).exec('BEGIN IMMEDIATE');
    return { obstacle: 'another connection to unlock the SQLite file', unlock: () => sqlite.close() };
  }
  const other = new Client({ connectionString: db.database, application_name: 'report' });
  await other.connect();
  await other.query('BEGIN; LOCK t IN SHARE MODE');
  const obstacle = `a lock on t, behind PostgreSQL process ${other.processID} (user rowcall, application "report")`;
  return { obstacle, unlock: () => other.end() };
}

function declareLoads() {
  test('a load says which lock it is waiting for, and goes on once that is free', async () => {
    await db.sql('CREATE TABLE t (id integer, ebatch bigint)');
    const { obstacle, unlock } = await lockTable();
    work.write('locked.json', { input: { text: 'id\n1\n' }, output: into('t') });
    const command = work.start('run', 'locked.json', '--server', address, '--json');
    try {
      await until('the wait is shown', () => command.stderr.includes('The load is waiting'));
    } finally {
      await unlock();
    }
    const { stderr, json } = await command.ended;
    expect(stderr.match(/The load is waiting.*/g)).toEqual([`The load is waiting for ${obstacle}.`]);
    expect([json.result, json.message ?? '']).toEqual(['COMPLETED', '']);
    expect(await db.rows('SELECT id FROM t')).toEqual(['1']);
  });

  test('refused rows are rejects, and a redrive adds only them to the batch until it is rolled back', async () => {
    await db.sql('CREATE TABLE t (id integer PRIMARY KEY, n integer CHECK (n > 0), ebatch bigint)');
    const text = 'id,n\n1,1\n2,x\n3,-3\n1,4\n5,5,5\n6,6\n';
    const run = await client.run({ input: { text }, output: into('t', { file: 'loaded.csv' }), maxFailures: 4 });
    expect(run).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 2, rejected: 4 } });
    expect(await rejectsOf(run)).toEqual(['3 BAD_VALUE', '4 REFUSED', '5 CONFLICT', '6 BAD_ROW']);
    expect(work.read('loaded.csv')).toBe('id,n\n1,1\n6,6\n');
    expect(run.report.outputRows).toBeUndefined();

    const redriven = await client.handle(run.id).redrive({ corrections: Buffer.from('id,n,_line\n2,2,3\n') });
    expect(redriven).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 3, rejected: 3 } });
    expect(await db.rows('SELECT * FROM t ORDER BY id')).toEqual(['1 1 1', '2 2 1', '6 6 1']);

    expect(await client.batches.rollback(db.database, 1)).toMatchObject({ tables: [{ rows: 3 }] });
    await expect(client.handle(run.id).redrive()).rejects.toThrow('Batch 1 was rolled back');
  });

  test('the last row of a long file settles how its first is read, or stops the load before any call', async () => {
    await db.sql('CREATE TABLE t (price real, day date, ebatch bigint)');
    const rows = (last) => `day;id;price\n03/04/2025;1;1.250\n${';2;\n'.repeat(8000)}${last}\n`;
    const output = into('t', { fields: ['price', 'day'] });
    await expect(client.run({ input: { text: rows(';3;2,5') }, grpc: target.grpc, output })).rejects.toThrow(
      'line 2, column "day": "03/04/2025" could start with its day or its month',
    );
    expect(target.calls).toEqual([]);

    await client.run({ input: { text: rows('13/04/2025;3;2,5') }, output });
    expect(await db.rows('SELECT price, CAST(day AS text) FROM t WHERE price > 9')).toEqual(['1250 2025-04-03']);
  });

  test('beyond the budget nothing is loaded, and a restart calls nothing again', async () => {
    await db.sql('CREATE TABLE t (id integer CHECK (id <> 2), tier text, ebatch bigint)');
    const job = { input: { text: customers(3) }, grpc: target.grpc, output: into('t', { fields: ['id', 'tier'] }) };
    const failed = await client.run(job, again());
    expect(failed.message).toMatch(/^Line 3 failed with REFUSED: .* Nothing was loaded\.$/);
    expect(await db.rows('SELECT id FROM t')).toEqual([]);

    expect(await client.run({ ...job, maxFailures: 1 }, again())).toMatchObject({ id: failed.id, result: 'COMPLETED' });
    expect(await db.rows('SELECT id FROM t ORDER BY id')).toEqual(['1', '3']);
    expect(target.calls).toHaveLength(3);
  });

  test('a restart goes on with the rows that its query gave at first', async () => {
    await db.sql('CREATE TABLE shops (id integer, name text)');
    await db.sql("INSERT INTO shops VALUES (1, 'A'), (2, 'B'), (3, 'C')");
    const job = {
      variables: { least: { value: '2' } },
      input: { database: db.database, query: 'SELECT * FROM shops WHERE id >= $1', queryParameters: ['{least}'] },
      grpc: target.grpc,
    };
    expect(await client.run(job, { ...again(), limit: 1 })).toMatchObject({ result: 'STOPPED' });
    await db.sql('DELETE FROM shops');
    expect(await client.run(job, again())).toMatchObject({ result: 'COMPLETED', rows: { total: 2 } });
    expect(target.calls.map(({ id }) => id)).toEqual([2, 3]);
  });

  test("a table that is made from a query has the query's types, whatever its first rows are", async () => {
    await db.sql(
      `CREATE TABLE visits (day date, at timestamp, sent timestamptz, due date, fee float, paid boolean, note text)`,
    );
    await db.sql(`INSERT INTO visits VALUES
      ('2025-01-31', '2025-01-31 14:30:00', '2025-01-31T13:30:00Z', NULL, 2, true, '2025-01-31')`);
    const input = { database: db.database, query: 'SELECT * FROM visits' };
    const script = { source: 'export const consume = (row, ctx) => ctx.route(row);' };
    const fields = ['day as renamed', 'at', 'sent', 'due', 'fee', 'paid', 'note'];
    const nodes = [
      { name: 'read', job: { input } },
      { name: 'copy', from: ['read'], job: { output: into('copied', { fields }) } },
      { name: 'script', job: { input, script, output: into('scripted') } },
    ];
    expect(await client.run({ nodes })).toMatchObject({ result: 'COMPLETED', rows: { rejected: 0 } });

    const [typesOf, types] = db.database.endsWith('.db')
      ? [
          (table) => `SELECT lower(type) FROM pragma_table_info('${table}')`,
          'date datetime timestamptz date real boolean text integer',
        ]
      : [
          (table) =>
            `SELECT udt_name FROM information_schema.columns WHERE table_name = '${table}' ORDER BY ordinal_position`,
          'date timestamp timestamptz date float8 bool text int8',
        ];
    for (const table of ['copied', 'scripted']) expect((await db.rows(typesOf(table))).join(' ')).toBe(types);
    expect(
      await db.rows('SELECT count(*) FROM copied c JOIN visits v ON renamed = day AND c.at = v.at AND c.sent = v.sent'),
    ).toEqual(['1']);
  });
}

test('a job whose load has committed does not load again, whatever has changed', async () => {
  // The output's folder goes after the job has been checked, so the try fails between its load and its file.
  mkdirSync(work.path('out'));
  target.before = () => rmSync(work.path('out'), { recursive: true, force: true });
  const job = { input: { text: customers(2) }, grpc: target.grpc, output: into('t', { file: 'out/t.csv' }) };
  expect(await client.run(job, again())).toMatchObject({ result: 'FAILED' });
  mkdirSync(work.path('out'));

  const moved = await client.run({ ...job, output: into('other') }, { ...again(), acceptChanges: true });
  expect(moved).toMatchObject({ result: 'RESTART_FAILED', message: expect.stringContaining('have been loaded') });
  expect(await client.run(job, again())).toMatchObject({ result: 'COMPLETED' });
  expect(await db.rows('SELECT id FROM t')).toEqual(['1', '2']);
});

test('a plain load starts over when its input changes, but only until it has committed', async () => {
  await db.sql('CREATE TABLE t (id integer, ebatch bigint)');
  const load = (text, maxFailures) => client.run({ input: { text }, output: into('t'), maxFailures }, again());
  expect(await load('id\n1\nx\n', 0)).toMatchObject({ result: 'FAILED' });
  const { id } = await load('id\n2\nx\n', 1);
  // A redrive that fails leaves the run open to a restart.
  await db.sql('CREATE TRIGGER closed BEFORE INSERT ON rowcall_loads BEGIN SELECT missing(); END');
  expect(await client.handle(id).redrive()).toMatchObject({ result: 'FAILED' });
  expect(await load('id\n3\n4\n', 1)).toMatchObject({ result: 'RESTART_FAILED' });
  expect(await db.rows('SELECT id FROM t')).toEqual(['2']);
});

test('an ambiguous date stops a load before it starts, and a dry run lists bad values and writes nothing', async () => {
  await db.sql('CREATE TABLE t (day date, site text, ebatch bigint)');
  const input = { text: 'note,Datum\na,03/04/2025\nb,soon\n' };
  const output = into('t', { fields: ['Datum'] });
  const job = { input, output, mapping: { day: 'Datum' }, parameters: { site: 'north' }, maxFailures: 1 };
  await expect(client.run(job)).rejects.toThrow('dateFormat');

  const settled = { ...job, input: { ...input, dateFormat: 'dd/MM/yyyy' } };
  expect(await rejectsOf(await client.run(settled, { dryRun: true }))).toEqual(['3 BAD_VALUE']);
  expect(await db.rows('SELECT name FROM sqlite_schema')).toEqual(['t']);
  await client.run(settled);
  expect(await db.rows('SELECT * FROM t')).toEqual(['2025-04-03 north 1']);
});

test("a script's routes load together, and a drained row outlives its batch's refused last row", async () => {
  await db.sql('CREATE TABLE t (id integer CHECK (id < 3), ebatch bigint)');
  const script = (last) => ({
    source: `export function consume(row, ctx) { ctx.route(row); ctx.route(row, 'copies'); }
      export function drain(ctx) { ctx.route({ id: ${last} }); }`,
  });
  const job = { input: { text: 'id\n1\n2\n3\n' }, output: into('t'), routes: { copies: { table: 'copies' } } };
  const failed = await client.run({ ...job, script: script(9), maxFailures: 5 });
  expect(failed.message).toContain('A row that drain() routed failed with REFUSED');

  const run = await client.run({ ...job, script: script(0), maxFailures: 1 });
  expect(run).toMatchObject({ rows: { succeeded: 2, rejected: 1 }, report: { routes: [{ rows: 3 }, { rows: 2 }] } });
  expect(await db.rows('SELECT id FROM t UNION ALL SELECT id FROM copies')).toEqual(['1', '2', '0', '1', '2']);
});

test("a refused row comes off the count of a script's only route", async () => {
  await db.sql('CREATE TABLE t (id integer CHECK (id <> 2), ebatch bigint)');
  const script = { source: 'export function consume(row, ctx) { if (row.id !== "4") ctx.route({ id: row.id }); }' };
  const run = await client.run({ input: { text: 'id\n1\n2\n3\n4\n' }, script, output: into('t'), maxFailures: 1 });
  expect(run).toMatchObject({ rows: { succeeded: 3, rejected: 1 }, report: { routes: [{ rows: 2 }] } });
  expect(await db.rows('SELECT id FROM t')).toEqual(['1', '3']);
});

test('a workflow queries in one node and loads in the next, into a database that a secret names', async () => {
  await db.sql('CREATE TABLE shops AS SELECT 7 AS id');
  const database = '{secret:WAREHOUSE}';
  const run = await client.run({
    nodes: [
      { name: 'read', job: { input: { database: db.database, query: 'SELECT * FROM shops' } } },
      { name: 'load', from: ['read'], job: { output: { table: 'shops', database } } },
    ],
  });
  expect(await client.batches.list(database)).toMatchObject([{ eddFile: run.id, runs: [run.id], rows: 1 }]);
  expect(await sqliteWarehouse(work.path('secret.db')).rows('SELECT * FROM shops')).toEqual(['7 1']);
});

test('a database that is down fails the run as an outage, and its password is not shown', async () => {
  const database = `postgres://loader:hunter2@127.0.0.1:${await freePort()}/down`;
  const run = await client.run({ input: { text: 'id\n1\n' }, output: { table: 't', database } });
  expect(run).toMatchObject({ result: 'FAILED', outage: true });
  const shown = JSON.stringify(await client.scheduler.getRun({ id: run.id }));
  expect(shown).toContain('loader:***@');
  expect(shown).not.toContain('hunter2');
});

test('the rows of a load with no processor count in the metrics', async () => {
  await using own = new Workspace();
  const server = await own.serve('--files', '.');
  await using loader = connect(server.address);
  await loader.run({
    input: { text: 'id\n1\n2\n2\n' },
    output: { database: 'counted.db', table: 'ids', key: ['id'] },
    maxFailures: 1,
  });
  const metrics = await (await fetch(`${/http:\S+/.exec(server.stdout)[0]}/metrics`)).text();
  expect(metrics).toContain('rowcall_rows_total{outcome="succeeded"} 3\n');
  expect(metrics).toContain('rowcall_rows_total{outcome="rejected"} 1\n');
});
