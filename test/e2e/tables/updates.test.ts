import { Server, ServerCredentials } from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import Sqlite from 'better-sqlite3';
import { randomUUID } from 'node:crypto';
import { promisify } from 'node:util';
import { Client } from 'pg';
import { connect } from '#sdk';
import { collect } from '../../support/collect';
import { describeWithPostgres } from '../../support/stores';
import { startTarget } from '../../support/target';
import { until } from '../../support/until';
import { postgresWarehouse, sqliteWarehouse } from '../../support/warehouse';
import { Workspace } from '../../support/workspace';
import { startHttpTarget } from '../resilience/http-target';

const work = new Workspace();
let address, client, db;

beforeAll(async () => {
  ({ address } = await work.serve('--files', '.'));
  client = connect(address);
});
afterAll(async () => {
  await client.close();
  await work.close();
});

async function withCustomers(warehouse) {
  db = await warehouse;
  await db.sql(`CREATE TABLE customers (id integer PRIMARY KEY, email text NOT NULL, tier text, score real,
    updated_at timestamp DEFAULT '2026-01-01T10:00:00.123456')`);
  await db.sql(
    `INSERT INTO customers (id, email, tier) VALUES (1, 'a@x', 'old'), (2, 'b@x', 'old'), (3, 'c@x', 'old')`,
  );
}

const ORIGINAL = ['1 a@x old null', '2 b@x old null', '3 c@x old null'];
const all = () => db.rows('SELECT id, email, tier, score FROM customers ORDER BY id');
const query = (columns = '*') => ({ database: db.database, query: `SELECT ${columns} FROM customers ORDER BY id` });
const update = (more) => ({ database: db.database, table: 'customers', key: ['id'], action: 'UPDATE', ...more });
const rejectsOf = async ({ id }) => (await collect(client.handle(id).rejects())).map((it) => `${it._line} ${it._code}`);
const again = () => ({ runIdentifier: expect.getState().currentTestName });
const command = (...args) => work.rowcall(...args, '--server', address);
const runFile = (job, ...flags) => (work.write('job.json', job), command('run', 'job.json', ...flags));

describe('in SQLite', () => {
  beforeEach(() => withCustomers(sqliteWarehouse(work.path(`${randomUUID()}.db`))));
  declareUpdates();

  test("a handler's items must have the input's key or none, though its single reply may have its own", async () => {
    work.write(
      'tiers.mjs',
      `export default ({ id }) => [[{ ID: 3, tier: 'a' }], { id: 9, tier: 'b' }, [{ id: 3, tier: 'c' }]][id - 1]`,
    );
    const job = { input: { text: 'id\n1\n2\n03\n' }, handler: { file: 'tiers.mjs' }, maxFailures: 1 };
    work.write('job.json', { ...job, output: update({ fields: ['tier'] }) });
    expect((await work.rowcall('run', 'job.json')).stderr).toContain('Say which finds the row');
    expect(await all()).toEqual([ORIGINAL[0], '2 b@x b null', '3 c@x c null']);
  });

  test('a view is refused before the first call', async () => {
    await db.sql('CREATE VIEW v AS SELECT * FROM customers');
    await expect(client.run({ input: query(), output: update({ table: 'v' }) })).rejects.toThrow('v is a view');
  });
});

describeWithPostgres('in PostgreSQL', () => {
  beforeEach(() => withCustomers(postgresWarehouse()));
  declareUpdates();

  /** The database's address for a new role, after these statements. */
  async function asRole(statements) {
    const role = `r${randomUUID().slice(0, 8)}`;
    await db.sql(
      `CREATE ROLE ${role} LOGIN; REVOKE CREATE ON SCHEMA public FROM PUBLIC; ${statements.replaceAll('$role', role)}`,
    );
    return db.database.replace('rowcall@', `${role}@`);
  }

  test.each([
    ['in the public schema', /GRANT [^;]*;/g, 'public'],
    ['in a schema of their own', /(GRANT [^;]*customers|CREATE SCHEMA)[^;]*;/g, 'rowcall'],
  ])(
    'missing privileges are named before any call, and the remedies put our tables %s',
    async (_, remedies, schema) => {
      using service = await startHttpTarget();
      const job = {
        input: query('id'),
        http: service.http,
        output: update({ database: await asRole(''), fields: ['score'] }),
      };
      const { message } = await client.run(job, { dryRun: true }).catch((error) => error);
      expect(message).toMatch(/GRANT SELECT, UPDATE ON public.customers TO r\w+;.*GRANT CREATE ON SCHEMA public/);
      await expect(client.run(job)).rejects.toThrow(message);
      expect(service.calls).toEqual([]);

      for (const remedy of message.match(remedies)) await db.sql(remedy);
      expect(await client.run(job)).toMatchObject({ result: 'COMPLETED' });
      expect(await db.rows(`SELECT row_count FROM ${schema}.rowcall_batches`)).toEqual(['3']);
      await client.batches.rollback(job.output.database, 1);
      expect(await all()).toEqual(ORIGINAL);
    },
  );

  test('an insert needs its sequence, and a read-only session is refused', async () => {
    const database = await asRole(
      'CREATE TABLE t (n serial, a text, ebatch bigint); GRANT ALL ON t, customers TO $role',
    );
    const input = { text: 'a\nx\n' };
    await expect(client.run({ input, output: { database, table: 't' } })).rejects.toThrow(
      'GRANT USAGE ON SEQUENCE t_n_seq',
    );
    const readOnly = await asRole('ALTER ROLE $role SET default_transaction_read_only = on');
    await expect(client.run({ input, output: { database: readOnly, table: 't' } })).rejects.toThrow('read-only');
  });

  test('a row that a policy refuses is rejected, in an update and in an insert', async () => {
    const database = await asRole(`GRANT ALL ON customers TO $role; CREATE SCHEMA rowcall AUTHORIZATION $role;
      ALTER TABLE customers ENABLE ROW LEVEL SECURITY, ADD ebatch bigint;
      CREATE POLICY own ON customers USING (id <> 3) WITH CHECK (tier <> 'vip')`);
    const text = 'id,email,tier\n1,a@x,vip\n2,b@x,new\n3,c@x,new\n';
    const updated = await client.run({ input: { text }, output: update({ database }), maxFailures: 2 });
    expect(await rejectsOf(updated)).toEqual(['2 REFUSED', '4 NOT_FOUND']);
    const input = { text: 'id,email,tier\n4,d@x,vip\n5,e@x,new\n' };
    const inserted = await client.run({ input, output: { database, table: 'customers' }, maxFailures: 1 });
    expect(await rejectsOf(inserted)).toEqual(['2 REFUSED']);
    expect(await db.rows("SELECT id FROM customers WHERE tier = 'new' ORDER BY id")).toEqual(['2', '5']);
  });

  test('a view is updated if it can be, and otherwise refused', async () => {
    await db.sql(`CREATE VIEW plain AS SELECT id, email, tier, upper(tier) AS loud FROM customers;
      CREATE VIEW totals AS SELECT tier, count(*) AS id FROM customers GROUP BY tier`);
    const run = (table, text, key = ['id']) =>
      client.run({ input: { text }, output: update({ table, key }), maxFailures: 1 });
    await expect(run('totals', 'id,tier\n1,x\n')).rejects.toThrow('is a view that takes no UPDATE');
    await expect(run('plain', 'id,loud\n1,x\n')).rejects.toThrow('cannot be written');
    expect(await rejectsOf(await run('plain', 'tier,email\nold,x\n', ['tier']))).toEqual(['2 CONFLICT']);
    const { report } = await run('plain', 'id,tier\n1,x\n');
    expect((await all())[0]).toBe('1 a@x x null');
    await client.batches.rollback(db.database, report.load.ebatch);
    expect(await all()).toEqual(ORIGINAL);
  });

  test('a rollback says what to do about rows that the update took out of a view', async () => {
    await db.sql("CREATE VIEW due AS SELECT id, tier FROM customers WHERE tier = 'old'");
    await client.run({ input: { text: 'id,tier\n1,new\n' }, output: update({ table: 'due' }) });
    await expect(client.batches.rollback(db.database, 1)).rejects.toThrow('redefine the view');
    await db.sql('CREATE OR REPLACE VIEW due AS SELECT id, tier FROM customers');
    await client.batches.rollback(db.database, 1);
    expect(await all()).toEqual(ORIGINAL);
  });

  test('a row that another transaction is changing keeps that change as its old value, or is rejected for it', async () => {
    const other = new Client(db.database);
    await other.connect();
    await other.query(
      "BEGIN; UPDATE customers SET tier = 'theirs' WHERE id = 1; UPDATE customers SET email = 'e' WHERE id = 2",
    );
    const input = { text: 'id,email,tier\n1,a@x,ours\n2,b@x,ours\n3,c@x,ours\n' };
    const running = client.run({ input, output: update({ unchanged: ['email'] }), maxFailures: 1 });
    const waiting = "SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()";
    await until('the load waits', async () => (await db.rows(waiting)).length > 0);
    await other.query('COMMIT').finally(() => other.end());
    expect(await rejectsOf(await running)).toEqual(['3 CHANGED']);
    await client.batches.rollback(db.database, 1);
    expect(await all()).toEqual(['1 a@x theirs null', '2 e old null', '3 c@x old null']);
  });

  test('a partitioned table is updated, with privileges on its columns only', async () => {
    const database =
      await asRole(`CREATE TABLE p (id integer PRIMARY KEY, found text, place text) PARTITION BY HASH (id);
      CREATE TABLE p0 PARTITION OF p FOR VALUES WITH (MODULUS 2, REMAINDER 0);
      CREATE TABLE p1 PARTITION OF p FOR VALUES WITH (MODULUS 2, REMAINDER 1);
      INSERT INTO p SELECT generate_series(1, 4); CREATE SCHEMA rowcall AUTHORIZATION $role;
      GRANT SELECT (id, found), UPDATE (found) ON p TO $role; GRANT SELECT (id, tier), UPDATE (tier) ON customers TO $role`);
    await client.run({ input: { text: 'id,found\n1,a\n3,c\n' }, output: update({ database, table: 'p' }) });
    await client.run({ input: { text: 'id,tier\n1,a\n' }, output: update({ database }) });
    expect([await db.rows('SELECT found FROM p ORDER BY id'), (await all())[0]]).toEqual([
      ['a', 'null', 'c', 'null'],
      '1 a@x a null',
    ]);
  });

  test("a query's arrays and JSON keep their structure", async () => {
    using service = await startHttpTarget();
    const columns = `id, ARRAY['a b', 'c"', NULL] AS tags, '{{1,2},{3,9007199254740993}}'::int8[] AS grid, '{"k": [1]}'::jsonb AS doc`;
    await client.run({
      input: query(columns),
      http: { ...service.http, body: { tags: '{tags}', grid: '{grid}', doc: '{doc}' } },
    });
    expect(service.calls[0].body.replaceAll(': ', ':')).toBe(
      '{"tags":["a b","c\\"",null],"grid":[[1,2],[3,9007199254740993]],"doc":{"k":[1]}}',
    );
  });
});

async function lockCustomers() {
  if (!db.database.startsWith('postgres:')) {
    const sqlite = new Sqlite(db.database).exec('BEGIN EXCLUSIVE');
    return () => sqlite.close();
  }
  const other = new Client(db.database);
  await other.connect();
  await other.query('BEGIN; LOCK customers');
  return () => other.end();
}

function declareUpdates() {
  test('a backfill keeps what is edited and deleted during the run, and is rolled back', async () => {
    using service = await startHttpTarget({
      async answer({ id }) {
        if (id === 3) await db.sql("UPDATE customers SET email = 'edited@x' WHERE id = 1");
        if (id === 3) await db.sql('DELETE FROM customers WHERE id = 2');
        return { body: { id, email: `${'abc'[id - 1]}@x`, tier: 'gold', trace: 't' } };
      },
    });
    const run = await client.run({ input: query(), http: service.http, output: update(), maxFailures: 1 });
    expect(run).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 2, rejected: 1 } });
    expect(run.report).toMatchObject({
      load: { ebatch: 1, tables: [{ rows: 2, updated: 2 }] },
      warnings: expect.arrayContaining([expect.stringContaining('not written: trace')]),
    });
    expect(await rejectsOf(run)).toEqual(['2 NOT_FOUND']);
    expect(await all()).toEqual(['1 edited@x gold null', '3 c@x gold null']);

    expect((await command('rollback', '1', '--target', db.database)).stdout).toMatch(/customers +2 rows restored/);
    expect(await all()).toEqual(['1 edited@x old null', '3 c@x old null']);
  });

  test('a missing key and an accepted error leave their column alone, and a null clears it', async () => {
    const replies = [{ body: { score: 1 } }, { status: 404 }, { body: { tier: null } }];
    using service = await startHttpTarget({ answer: ({ id }) => replies[id - 1] });
    const job = {
      input: query('id'),
      http: service.http,
      accept: ['404'],
      output: update({ fields: ['tier', 'score'] }),
    };
    expect(await client.run(job)).toMatchObject({
      result: 'COMPLETED',
      report: { load: { tables: [{ updated: 2, skipped: 1 }] } },
    });
    expect(await all()).toEqual(['1 a@x old 1', '2 b@x old null', '3 c@x null null']);
  });

  test.each([
    ['OMIT', ['1 a@x old 5', '2 b@x null null']],
    ['AS_EMPTY', ['1 a@x  5', '2 b@x null null']],
    ['AS_NULL', ['1 a@x null 5', '2 b@x null null']],
  ])('with blanks: %s, a file gives %j', async (blanks, rows) => {
    await client.run({
      input: { text: 'id,tier,score\n1,,5\n2,\\N,\n', nullValues: ['\\N'] },
      blanks,
      output: update(),
    });
    expect((await all()).slice(0, 2)).toEqual(rows);
  });

  test('unchanged rejects a row that was touched, with gRPC batches and a key that is no output field', async () => {
    using service = await startTarget({
      before: () => db.sql("UPDATE customers SET updated_at = '2026-01-02T00:00:00' WHERE id = 2"),
    });
    const output = update({ unchanged: ['updated_at'], fields: ['tier'] });
    const run = await client.run({
      input: query('id, updated_at'),
      grpc: service.batched,
      batch: {},
      output,
      maxFailures: 1,
    });
    expect(await rejectsOf(run)).toEqual(['2 CHANGED']);
    expect(await all()).toEqual(['1 a@x plain null', '2 b@x old null', '3 c@x gold null']);
  });

  test.each([[[]], [['tier']], [['id', 'tier']]])(
    "an item's key is not mistaken for the input's: %j",
    async (fields) => {
      using service = await startHttpTarget({ answer: () => ({ body: { data: [{ id: 2, tier: 'new' }] } }) });
      const job = { input: { text: 'id,tier\n1,new\n' }, http: service.http, reply: { each: 'data' } };
      const unclear = await client.run({ ...job, output: update({ fields }) });
      expect(unclear).toMatchObject({ result: 'FAILED', message: expect.stringContaining('Say which finds the row') });
      expect(await all()).toEqual(ORIGINAL);
      await client.run({ ...job, output: update({ fields: ['reply.id', 'tier'] }) });
      expect(await all()).toEqual([ORIGINAL[0], '2 b@x new null', ORIGINAL[2]]);
      await client.run({ ...job, output: update({ fields: ['input.id', 'reply.tier'] }) });
      expect((await all())[0]).toBe('1 a@x new null');
    },
  );

  test("a reply's field that is picked as the key finds the row", async () => {
    using service = await startHttpTarget({ answer: () => ({ body: { customer: 3, tier: 'new' } }) });
    const output = update({ fields: ['customer as id', 'tier'] });
    await client.run({ input: { text: 'id\n1\n' }, http: service.http, output });
    expect(await all()).toEqual([ORIGINAL[0], ORIGINAL[1], '3 c@x new null']);
  });

  test("a picked field is written although it equals the file's value", async () => {
    using service = await startHttpTarget({ answer: () => ({ body: { clean: 'n@x', tier: 'new' } }) });
    const output = update({ fields: ['clean as email', 'reply.tier'] });
    await client.run({ input: { text: 'id,email,tier\n1,n@x,new\n' }, http: service.http, output });
    expect((await all())[0]).toBe('1 n@x new null');
  });

  test('an enum that a gRPC reply leaves unset leaves its column alone', async () => {
    work.write(
      'tiers.proto',
      `syntax = "proto3"; enum Tier { TIER_UNSPECIFIED = 0; GOLD = 1; }
      message Customer { int32 id = 1; Tier tier = 2; } service Tiers { rpc Get(Customer) returns (Customer); }`,
    );
    const server = new Server();
    using _ = { [Symbol.dispose]: () => server.forceShutdown() };
    server.addService(loadSync(work.path('tiers.proto')).Tiers, {
      Get: ({ request }, respond) => respond(null, request.id === 1 ? { tier: 'GOLD' } : {}),
    });
    const port = await promisify(server.bindAsync.bind(server))('127.0.0.1:0', ServerCredentials.createInsecure());
    const grpc = { address: `127.0.0.1:${port}`, method: 'Tiers/Get', proto: 'tiers.proto' };
    expect((await runFile({ input: query('id'), grpc, output: update() })).stderr).toContain('(2 skipped)');
    expect(await all()).toEqual(['1 a@x GOLD null', ...ORIGINAL.slice(1)]);
  });

  test('a repeated key stays a conflict in a redrive, which adds the other rows to the same batch', async () => {
    const run = await client.run({
      input: { text: 'id,tier\n1,first\n01,second\n4,late\n' },
      output: update(),
      maxFailures: 2,
    });
    expect(await rejectsOf(run)).toEqual(['3 CONFLICT', '4 NOT_FOUND']);
    await db.sql("INSERT INTO customers (id, email, tier) VALUES (4, 'd@x', 'old')");
    const { json } = await command('redrive', run.id, '--json');
    expect(json).toMatchObject({ result: 'COMPLETED', rows: { succeeded: '2', rejected: '1' } });
    expect(await db.rows('SELECT tier FROM customers ORDER BY id')).toEqual(['first', 'old', 'old', 'late']);
    await client.batches.rollback(db.database, 1);
    expect(await all()).toEqual([...ORIGINAL, '4 d@x old null']);
  });

  test('a failed load shows no row as succeeded, and a restart loads without calling again', async () => {
    using service = await startHttpTarget();
    const job = { input: { text: 'id\n1\n9\n' }, http: service.http, output: update() };
    const failed = await client.run(job, again());
    expect(failed).toMatchObject({
      result: 'FAILED',
      rows: { total: 2, succeeded: 0 },
      report: { load: { notLoaded: 2 } },
    });
    expect((await command('show', failed.id)).stdout).toContain('0 of 2 rows succeeded, 2 not loaded');
    expect(await client.run({ ...job, maxFailures: 1 }, again())).toMatchObject({
      rows: { succeeded: 1, rejected: 1 },
    });
    expect([service.calls.length, (await all())[0]]).toEqual([2, '1 a@x old 10']);
  });

  test('a dry run counts, a limit shows old and new values, and neither writes', async () => {
    using service = await startHttpTarget();
    const job = { input: { text: 'id\n1\n9\n3\n' }, http: service.http, output: update(), maxFailures: 1 };
    const dry = await runFile(job, '--dry-run');
    expect(dry.stderr).toMatch(/line 3: NOT_FOUND[^]*Would update 2 rows in customers/);
    const limited = await runFile(job, '--limit', '2');
    expect(limited.stderr).toContain(
      'line 2, customers (id = 1): score NULL → "10"\n  line 3, customers (id = 9): not found',
    );
    expect(await all()).toEqual(ORIGINAL);
    const { stderr } = await runFile(job, '--limit', '2');
    expect(stderr).toMatch(/\(id = 3\): score NULL → "30"[^]*Updated 2 rows in customers as batch 1/);
    expect(service.calls).toHaveLength(3);
  });

  test('a limit shows a row whose value does not fit', async () => {
    const job = { name: randomUUID(), input: { text: 'id,score\n1,high\n2,2\n' }, output: update() };
    expect((await runFile(job, '--limit', '1')).stderr).toMatch(
      /line 2, customers: .*rejected. Column "score": "high"/,
    );
  });

  test('each run has its own batch, a later change stops a rollback unless it is skipped, and undo data can go', async () => {
    work.write('tiers.csv', 'id,tier\n1,new\n2,new\n');
    const job = { input: { file: 'tiers.csv' }, output: update() };
    const ebatchOf = async (more) => (await client.run({ ...job, ...more })).report.load.ebatch;
    expect([await ebatchOf(), await ebatchOf(), await ebatchOf({ ebatch: { reuse: true } })]).toEqual([1, 2, 2]);
    await db.sql("UPDATE customers SET tier = 'mine' WHERE id = 2");

    const refused = await command('rollback', '1', '--target', db.database);
    expect(refused.stderr).toMatch(/customers \(id = 2\)\. Nothing was changed\..*--skip-changed/);
    expect((await all())[0]).toBe('1 a@x new null');
    expect((await command('rollback', '1', '--target', db.database, '--skip-changed')).stdout).toContain(
      '1 row restored, 1 skipped',
    );
    expect((await all()).slice(0, 2)).toEqual(['1 a@x old null', '2 b@x mine null']);

    expect(await client.batches.dropUndo(db.database, { loadedBefore: new Date(0) })).toEqual({
      ebatches: [],
      rows: 0,
    });
    expect((await command('drop-undo', '2', '--target', db.database)).stdout).toContain('4 rows, in batch 2');
    await expect(client.batches.rollback(db.database, 2)).rejects.toThrow('have been dropped');
  });

  test("a script's route updates by the input's key", async () => {
    work.write('tiers.js', 'export function consume(row, ctx) { ctx.route({ tier: row.email.toUpperCase() }); }');
    const { stderr } = await runFile({
      input: query(),
      script: { file: 'tiers.js' },
      output: update({ unchanged: ['updated_at'] }),
    });
    expect(stderr).toContain('Updated 3 rows');
    expect(await db.rows('SELECT tier FROM customers ORDER BY id')).toEqual(['A@X', 'B@X', 'C@X']);
    const undone = await command('rollback', '1', '--target', db.database);
    expect(undone.stdout).toContain('3 rows restored');
    expect(undone.stdout + undone.stderr).not.toContain('loadable');
  });

  test('an update that writes nothing does not speak of loading', async () => {
    const { stderr } = await runFile({ name: randomUUID(), input: { text: 'id,tier\n1,\n' }, output: update() });
    expect(stderr).toContain('Changed 0 rows in customers (1 skipped)');
  });

  test('planning and a rollback say which lock they are waiting for', async () => {
    work.write('locked.json', { name: 'locked', input: query('id, email AS tier'), output: update() });
    for (const [args, subject] of [
      [['run', 'locked.json'], 'Planning locked'],
      [['rollback', '1', '--target', db.database], 'The rollback'],
    ]) {
      const unlock = await lockCustomers();
      const waiting = work.start(...args, '--server', address);
      await until('the wait is shown', () => waiting.stderr.includes(`${subject} is waiting for a`)).finally(unlock);
      expect(await waiting.ended).toMatchObject({ code: 0 });
    }
    expect(await all()).toEqual(ORIGINAL);
  });
}
