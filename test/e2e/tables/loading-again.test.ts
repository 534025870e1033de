import { Status } from 'nice-grpc';
import { randomUUID } from 'node:crypto';
import { appendFileSync, renameSync, rmSync } from 'node:fs';
import { connect } from '#sdk';
import { range } from '../../support/range';
import { describeWithPostgres } from '../../support/stores';
import { customers, startTarget } from '../../support/target';
import { postgresWarehouse, sqliteWarehouse } from '../../support/warehouse';
import { Workspace } from '../../support/workspace';

const work = new Workspace();
let client, db;

beforeAll(async () => (client = connect((await work.serve('--files', '.')).address)));
beforeEach(() => (db = sqliteWarehouse(work.path(`${randomUUID()}.db`))));
afterAll(() => Promise.all([client.close(), work.close()]));

const ids = (first, last) =>
  `id,note\n${range(first, last)
    .map((id) => `${id},n${id}\n`)
    .join('')}`;
const output = (more) => ({ database: db.database, table: 't', ...more });
const count = async () => Number(await db.rows('SELECT count(*) FROM t'));
const NO_BATCHES = { ebatch: { eddFile: '' } };

async function load(file, text, settings, options) {
  work.write(file, text);
  return client.run({ input: { file }, output: output(), ...settings }, options);
}
const resultOf = async (...args) => (await load(...args)).result;

describe('into SQLite', () => {
  declareLoads();
});
describeWithPostgres('into PostgreSQL', () => {
  beforeEach(async () => (db = await postgresWarehouse()));
  declareLoads();
});

function declareLoads() {
  test('the same bytes are loaded once, under any name and at the same moment, unless fresh or rolled back', async () => {
    const runs = await Promise.all(['a.csv', 'b.csv'].map((file) => load(file, ids(1, 3))));
    const [repeat, first] = runs.toSorted((a, b) => a.result.localeCompare(b.result));
    expect([first.result, repeat.result]).toEqual(['COMPLETED', 'ALREADY_COMPLETE']);
    expect(repeat.message).toContain(`Run ${first.id} loaded the same rows as batch 1`);
    expect(await client.batches.list(db.database)).toMatchObject([{ rows: 3 }]);

    await client.batches.rollback(db.database, 1);
    expect(await resultOf('a.csv', ids(1, 3))).toBe('COMPLETED');
    expect(await resultOf('a.csv', ids(1, 3), {}, { fresh: true })).toBe('COMPLETED');
    expect(await resultOf('a.csv', ids(1, 3))).toBe('ALREADY_COMPLETE');
    expect(await count()).toBe(6);
  });

  test.each([
    ['with', {}],
    ['without', NO_BATCHES],
  ])('%s batches, rows that were deleted by hand are loaded again', async (_, settings) => {
    await db.sql('CREATE TABLE t (id integer, note text, ebatch bigint)');
    const [monday, tuesday] = [ids(1, 100), ids(101, 200)];
    await load('day.csv', monday, settings);
    await db.sql('DELETE FROM t');
    await load('day.csv', tuesday, settings);
    expect(await resultOf('day.csv', monday, settings)).toBe('COMPLETED');
    expect(await resultOf('day.csv', monday, settings)).toBe('ALREADY_COMPLETE');

    await db.sql('DELETE FROM t WHERE id < 30');
    expect((await load('day.csv', monday, settings)).message).toContain('only some of them are still in');
    expect(await count()).toBe(171);
  });

  test.each([
    ['one batch', {}],
    ['a batch for each run', { ebatch: { eddFile: '{runId}' } }],
    ['no batches', NO_BATCHES],
  ])('a script whose results overlap earlier ones adds only the rest, with %s', async (_, settings) => {
    const source = `export function consume({ id, note }, ctx) {
      if (ctx.variables.due.includes(id)) for (const _ of [1, 2]) ctx.route({ note });
    }`;
    const text = 'id,note\n1,a\n2,b\n3,a\n';
    const on = (value, options) =>
      load('in.csv', text, { script: { source }, variables: { due: { value } }, ...settings }, options);
    const notes = async () => (await db.rows('SELECT note FROM t ORDER BY note')).join('');
    await on('1');
    expect((await on('12')).report.load.tables).toMatchObject([{ rows: 2, skipped: 2 }]);
    for (const due of ['23', '13', '123']) await on(due);
    expect(await notes()).toBe('aaaabb');

    await on('2', { fresh: true });
    expect(await notes()).toBe('aaaabbbb');
  });

  test.each([
    ['a batch for each run', { ebatch: { eddFile: '{runId}' } }],
    ['no batches', NO_BATCHES],
  ])('so does a node that loads what the script of an earlier node gives, with %s', async (_, settings) => {
    const source = `export function consume({ id, note }, ctx) {
      if (id === 'x') ctx.reject('no id');
      if (ctx.variables.due.includes(id)) for (const _ of [1, 2]) ctx.route({ note });
    }`;
    const nodes = [
      { name: 'pick', job: { input: { text: 'id,note\n1,a\nx,c\n2,b\n3,a\n' }, script: { source }, maxFailures: 1 } },
      { name: 'pass', from: ['pick'], job: { script: { source: 'export const consume = (r, ctx) => ctx.route(r)' } } },
      { name: 'load', from: ['pass'], job: { output: output(), ...settings } },
    ];
    const on = (value) => client.run({ nodes, variables: { due: { value } } });
    const notes = async () => (await db.rows('SELECT note FROM t ORDER BY note')).join('');
    for (const due of ['1', '23']) await on(due);
    const { id } = await on('1234');
    expect(await notes()).toBe('aaaabb');

    const pick = await client.handle(id).node('pick');
    await pick.redrive({ corrections: Buffer.from('id,note,_line\n4,a,3\n') });
    expect(await notes()).toBe('aaaaaabb');
  });

  test('a row whose blanks got their defaults is known again', async () => {
    await db.sql(`CREATE TABLE t (id integer, n integer NOT NULL DEFAULT 7,
      at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP, ebatch bigint)`);
    const source = `export function consume({ id }, ctx) {
      const { last } = ctx.variables;
      if (id <= last) ctx.route({ id, n: id === '2' && last === '2' ? 1 : null, at: id === '3' ? '2020-01-02' : null });
    }`;
    for (const value of ['2', '3', '4'])
      await load('in.csv', ids(1, 4), { script: { source }, variables: { last: { value } } });
    expect(await db.rows('SELECT id, n FROM t ORDER BY id, n')).toEqual(['1 7', '2 1', '2 7', '3 7', '4 7']);
  });

  test('a blank cell is NULL in a text column, unless that is a key or must have a value', async () => {
    await db.sql('CREATE TABLE t (id text UNIQUE, plain text, needed text NOT NULL, n integer, ebatch bigint)');
    const loaded = async (file, text, settings) => {
      await db.sql('DELETE FROM t');
      await load(file, text, { output: output({ key: ['id'] }), ...settings });
      return db.rows('SELECT id, plain, needed FROM t ORDER BY id');
    };
    // The second row has an escape, which takes it off the fast path.
    const csv = 'id,plain,needed,n\n,,,1\na\\b,,,2\n';
    expect(await loaded('in.csv', csv)).toEqual([' null ', 'a\\b null ']);
    expect(await loaded('in.csv', csv, { blanks: 'AS_EMPTY' })).toEqual(['  ', 'a\\b  ']);
    const script = { source: 'export const consume = (row, ctx) => ctx.route(row);' };
    expect(await loaded('in.csv', csv, { script })).toEqual([' null ', 'a\\b null ']);
    const json = '{"id":"a","plain":"","needed":""}\n{"id":"b","needed":""}\n';
    expect(await loaded('in.jsonl', json)).toEqual(['a  ', 'b null ']);
  });

  test('a rollback lists its loads, says which cannot come back, and removes only the count that was confirmed', async () => {
    const oneBatch = { ebatch: { eddFile: 'june' } };
    for (const [i, file] of ['daily', 'daily', 'grown', 'moved', 'gone'].entries()) {
      await load(`${file}.csv`, ids(10 * i + 10, 10 * i + 11), oneBatch);
    }
    appendFileSync(work.path('grown.csv'), '99,more\n');
    renameSync(work.path('moved.csv'), work.path('moved.old'));
    rmSync(work.path('gone.csv'));
    const { loads } = await client.batches.rollback(db.database, 1, { dryRun: true });
    expect(loads.map(({ file, rows, reloadable, message }) => [file, rows, reloadable, message])).toEqual([
      [work.path('daily.csv'), 2, 'NO', 'The file has changed since.'],
      [work.path('daily.csv'), 2, 'YES', ''],
      [work.path('grown.csv'), 2, 'YES', ''],
      [work.path('moved.csv'), 2, 'YES', `Its rows are now in ${work.path('moved.old')}.`],
      [work.path('gone.csv'), 2, 'NO', 'The file is gone.'],
    ]);

    await load('late.csv', ids(1, 1), oneBatch);
    await expect(client.batches.rollback(db.database, 1, { expectedRows: 10 })).rejects.toMatchObject({
      code: Status.FAILED_PRECONDITION,
      message: expect.stringContaining('it has 11 rows, not the 10'),
    });
    expect(await count()).toBe(11);
    await client.batches.rollback(db.database, 1, { expectedRows: 11 });
    expect(await count()).toBe(0);
  });
}

test('the same bytes are other rows with other parameters, in another table or with replies', async () => {
  using target = await startTarget();
  const site = (name) => ({ parameters: { site: '{site}' }, variables: { site: { value: name } } });
  const called = { grpc: target.grpc, output: output({ table: 'scores' }) };
  const results = [];
  for (const job of [site('north'), site('south'), site('north'), { output: output({ table: 'u' }) }, called, called]) {
    results.push(await resultOf('in.csv', customers(2), job));
  }
  expect(results.map((result) => result === 'COMPLETED')).toEqual([true, true, false, true, true, true]);
  expect(await count()).toBe(4);
});

test.each([
  ['reads no variable', 'ctx.route({ ...row, at: Math.random() })', 2],
  ['gives the same rows', 'ctx.log(ctx.variables.time); ctx.route(row)', 2],
  ['gives other rows', 'ctx.route({ ...row, at: ctx.variables.time })', 4],
])('at another time, a script that %s loads only what is news', async (_, body, rows) => {
  const script = { source: `export function consume(row, ctx) { ${body}; }` };
  for (const value of ['03:00', '04:00']) await load('in.csv', ids(1, 2), { script, variables: { time: { value } } });
  expect(await count()).toBe(rows);
});

test('a second load accounts for the rows that the first lacks, and adds them once they fit', async () => {
  await db.sql('CREATE TABLE t (id integer, note text, ebatch bigint)');
  await db.sql("CREATE TRIGGER odd BEFORE INSERT ON t WHEN new.id = 2 BEGIN SELECT RAISE(ABORT, 'no'); END");
  const again = () => load('in.csv', ids(1, 3), { maxFailures: 1 });
  await again();
  expect(await again()).toMatchObject({ result: 'ALREADY_COMPLETE', rows: { succeeded: 2, rejected: 1 } });
  await db.sql('DROP TRIGGER odd');
  expect(await again()).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 3 } });
  expect(await db.rows('SELECT id, ebatch FROM t ORDER BY id')).toEqual(['1 1', '2 1', '3 1']);
});

test('the first load still counts once a fresh one in another batch is rolled back', async () => {
  await load('a.csv', ids(1, 2));
  await load('b.csv', ids(1, 2), {}, { fresh: true });
  await client.batches.rollback(db.database, 2);
  expect([await resultOf('b.csv', ids(1, 2)), await count()]).toEqual(['ALREADY_COMPLETE', 2]);
});

test('a row that a redrive of the first load has added is not added by a third', async () => {
  await db.sql('CREATE TABLE t (id integer, note text, ebatch bigint)');
  await db.sql("CREATE TRIGGER odd BEFORE INSERT ON t WHEN new.id = 2 BEGIN SELECT RAISE(ABORT, 'no'); END");
  const again = () => load('in.csv', ids(1, 3), { maxFailures: 1 });
  const { id } = await again();
  await again();
  await db.sql('DROP TRIGGER odd');
  await client.handle(id).redrive();
  expect([(await again()).result, await count()]).toEqual(['ALREADY_COMPLETE', 3]);
});

test('a redrive does not add a row that a later load has added, nor a correction of it', async () => {
  await db.sql('CREATE TABLE t (id integer, note text, ebatch bigint)');
  await db.sql("CREATE TRIGGER odd BEFORE INSERT ON t WHEN new.id = 2 BEGIN SELECT RAISE(ABORT, 'no'); END");
  const again = () => load('in.csv', ids(1, 3), { maxFailures: 1 });
  const [first, second] = [await again(), await again()];
  await db.sql('DROP TRIGGER odd');
  const third = await again();
  expect(await client.handle(first.id).redrive()).toMatchObject({ result: 'COMPLETED', rows: { rejected: 0 } });
  const corrections = Buffer.from('id,note,_line\n4,n2,3\n');
  expect((await client.handle(second.id).redrive({ corrections })).message).toContain(`Run ${third.id} has the same`);
  expect(await db.rows('SELECT id FROM t ORDER BY id')).toEqual(['1', '2', '3']);
});

test('a row that is still refused after corrections is not loaded as it was before them', async () => {
  await db.sql('CREATE TABLE t (id integer, note text, ebatch bigint)');
  await db.sql("CREATE TRIGGER odd BEFORE INSERT ON t WHEN new.note = 'x' BEGIN SELECT RAISE(ABORT, 'no'); END");
  const source =
    'export function consume(row, ctx) { if (ctx.state.id !== row.id) ctx.route(row); ctx.state.id = row.id }';
  const again = () => load('in.csv', 'id,note\n1,x\n1,y\n', { script: { source }, maxFailures: 1 });
  const first = client.handle((await again()).id);
  await first.redrive({ corrections: Buffer.from('id,note,_line\n2,x,2\n') });
  await db.sql('DROP TRIGGER odd');
  expect(await again()).toMatchObject({ result: 'ALREADY_COMPLETE', rows: { rejected: 1 } });
  await first.redrive();
  expect(await db.rows('SELECT id, note FROM t ORDER BY id')).toEqual(['1 y', '2 x']);
});

test('rows that were passed over are loaded once the batch that had them is rolled back', async () => {
  const script = {
    source: 'export const consume = (row, ctx) => { if (row.id <= ctx.variables.last) ctx.route(row) }',
  };
  const upTo = (value) =>
    load('in.csv', ids(1, 2), { script, variables: { last: { value } }, ebatch: { eddFile: '{runId}' } });
  for (const last of ['1', '2']) await upTo(last);
  await expect(client.batches.rollback(db.database, 1)).rejects.toThrow('batch 2 skipped rows');
  await client.batches.rollback(db.database, 1, { despiteSkips: true });
  await upTo('2');
  expect(await db.rows('SELECT id FROM t ORDER BY id')).toEqual(['1', '2']);
});

test('the advice for a column with no place works, and a null eddFile needs no ebatch column', async () => {
  await db.sql('CREATE TABLE t (id integer)');
  const settings = { ebatch: { eddFile: null } };
  await expect(load('in.csv', ids(1, 2), settings)).rejects.toThrow(`Leave it out with mapping: {"note": ''}`);
  expect(await resultOf('in.csv', ids(1, 2), { ...settings, mapping: { note: '' } })).toBe('COMPLETED');
  expect([await count(), await client.batches.list(db.database)]).toEqual([2, []]);
});

test('a fresh load that fails is still fresh when it is continued', async () => {
  await db.sql('CREATE TABLE t (id integer, note text, ebatch bigint)');
  const text = `${ids(1, 2)}x,bad\n`;
  await load('fresh.csv', text, { maxFailures: 1 });
  expect(await resultOf('fresh.csv', text, {}, { continueLatest: true, fresh: true })).toBe('FAILED');
  expect(await resultOf('fresh.csv', text, { maxFailures: 1 }, { continueLatest: true })).toBe('COMPLETED');
  expect(await count()).toBe(4);
});

test("a workflow's node does not load the same rows again either", async () => {
  const script = { source: 'export const consume = (row, ctx) => ctx.route(row);' };
  const nodes = [
    { name: 'clean', job: { input: { text: ids(1, 2) }, script } },
    { name: 'load', from: ['clean'], job: { output: output() } },
  ];
  await client.run({ nodes });
  expect((await client.run({ nodes })).nodes[1].message).toContain('nothing was loaded');
  await client.run({ nodes }, { fresh: true });
  expect(await count()).toBe(4);
});

test('the command finds the rows from another store, still writes its file, and lists before it rolls back', async () => {
  await using laptop = new Workspace();
  laptop.write('in.csv', ids(1, 2));
  laptop.write('job.json', { input: { file: 'in.csv' }, output: output({ file: 'out.csv' }) });
  await laptop.rowcall('run', 'job.json');
  rmSync(laptop.path('out.csv'));
  const { code, stderr } = await laptop.rowcall('run', 'job.json', '--server', client.address);
  expect([code, laptop.read('out.csv'), await count()]).toEqual([0, ids(1, 2), 2]);
  expect(stderr).toMatch(/ALREADY_COMPLETE[^]*--fresh/);

  for (const file of ['in.csv', 'out.csv']) rmSync(laptop.path(file));
  const rollback = (rows) => laptop.rowcall('rollback', '1', '--target', db.database, '--expect-rows', rows);
  expect((await rollback('3')).stderr).toContain('it has 2 rows, not the 3');
  expect((await rollback('2')).stdout).toMatch(/2 rows +in\.csv: Cannot be loaded again[^]*Rolled back batch 1/);
});
