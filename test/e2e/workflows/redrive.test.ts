import Database from 'better-sqlite3';
import { rmSync } from 'node:fs';
import { connect } from '#sdk';
import { Workspace } from '../../support/workspace';
import { startHttpTarget } from '../resilience/http-target';

let home,
  client,
  lookUp,
  update,
  refused,
  folders = 0,
  folder;

beforeAll(async () => {
  home = new Workspace();
  home.write('files/.keep', '');
  client = connect((await home.serve('--files', 'files')).address);
});
beforeEach(async () => {
  refused = new Set([2, 5]);
  lookUp = await startHttpTarget({ answer: ({ id }) => (refused.has(id) ? { status: 422 } : undefined) });
  update = await startHttpTarget({ answer: ({ id }) => ({ body: { done: id } }) });
  folder = `case${++folders}`;
  home.write(`files/${folder}/.keep`, '');
});
afterEach(() => [lookUp, update].forEach((target) => target[Symbol.dispose]()));
afterAll(() => Promise.all([client.close(), home.close()]));

const IDS = [1, 2, 3, 4, 5, 6];
const csv = (header, rows) => `${[header, ...rows].join('\n')}\n`;
const called = ({ calls }) => calls.map(({ id }) => id).sort((a, b) => a - b);
const read = (name) => home.read(`files/${folder}/${name}`);
const find = (job, ids = IDS) => ({
  name: 'find',
  job: { input: { text: csv('id', ids) }, http: lookUp.http, maxFailures: 5, ...job },
});
const put = (job, from = ['find']) => ({
  name: 'put',
  from,
  job: { http: update.http, maxFailures: 5, output: { file: `${folder}/out.csv`, fields: ['id', 'done'] }, ...job },
});
const script = (name, source, job) => ({ name, from: ['find'], job: { script: { source }, ...job } });
const run = (nodes, options) => client.run({ name: folder, nodes }, { continueLatest: true, ...options });
const redrive = async ({ id }, node = 'find', options) => (await client.handle(id).node(node)).redrive(options);
const WHOLE = csv(
  'id,done',
  IDS.map((id) => `${id},${id}`),
);

function table(name) {
  const db = new Database(home.path(`files/${folder}/db.sqlite`), { readonly: true });
  const rows = db.prepare(`SELECT * FROM ${name} ORDER BY rowid`).all();
  db.close();
  return rows;
}
const into = (name) => ({ table: name, database: `sqlite:${folder}/db.sqlite` });

const SUM = `
  export function consume(row: any, ctx: any) { ctx.state.sum = (ctx.state.sum ?? 0) + Number(row.id); }
  export function drain(ctx: any) { ctx.route({ id: ctx.state.sum }); }`;

test.each([undefined, { fixedSize: 2 }])(
  'repaired rows pass through later nodes, one redrive after another (%j)',
  async (partition) => {
    const first = await run([find(), put({ partition })]);
    refused.delete(5);
    expect(await redrive(first)).toMatchObject({ id: first.id, result: 'COMPLETED', rows: { rejected: 1 } });
    refused.clear();
    expect(await redrive(first)).toMatchObject({ result: 'COMPLETED', rows: { total: 12, succeeded: 12 } });
    expect(read('out.csv')).toBe(WHOLE);
    expect(called(update)).toEqual(IDS);
  },
);

test('a redrive that was stopped in a later node goes on when it is asked for again', async () => {
  const first = await run([find(), put({ concurrency: 1 })]);
  refused.clear();
  const { answer } = update;
  update.answer = async (call) => (await client.handle(first.id).cancel(), answer(call));
  expect(await redrive(first)).toMatchObject({ result: 'STOPPED' });
  update.answer = answer;

  expect(await redrive(first)).toMatchObject({ id: first.id, result: 'COMPLETED' });
  expect(read('out.csv')).toBe(WHOLE);
  expect(called(update)).toEqual(IDS);
  expect(await redrive(first)).toMatchObject({ result: 'ALREADY_COMPLETE' });
});

test('a later node keeps its rejects and its corrections, and a row in doubt its key', async () => {
  update.answer = ({ id, attempt }) => {
    if (id === 4) return { status: 422 };
    return id === 6 && attempt === 1 ? { status: 500 } : { body: { done: id } };
  };
  const first = await run([find(), put({ retry: { attempts: 1 }, concurrency: 1 })]);
  refused.delete(2);
  expect((await redrive(first)).nodes[1].rows).toEqual({ total: 5, succeeded: 3, rejected: 2 });
  home.write('fixed.csv', '_line,id,score\n5,40,40\n');
  await redrive(first, 'put', { corrections: home.path('fixed.csv') });
  expect((await client.handle(first.id).describe()).rows).toEqual({ total: 11, succeeded: 10, rejected: 1 });
  refused.clear();
  await redrive(first);
  expect(read('out.csv')).toBe(WHOLE.replace('4,4', '40,40'));
  expect(called(update)).toEqual([1, 2, 3, 4, 5, 6, 6, 40]);
  expect(new Set(update.calls.filter(({ id }) => id === 6).map(({ key }) => key)).size).toBe(1);
});

test('a repaired row does not get the key of an equal row whose place it takes', async () => {
  lookUp.answer = ({ attempt }) => (attempt === 2 ? { status: 422 } : undefined);
  await redrive(await run([find({ concurrency: 1 }, [7, 7, 7]), put()]));
  expect(update.calls).toHaveLength(3);
  expect(new Set(update.calls.map(({ key }) => key)).size).toBe(3);
});

test('routes, a node with two inputs, and a column that only repaired rows have', async () => {
  const split = `export function consume(row: any, ctx: any) { ctx.route(row, Number(row.id) % 2 ? 'odd' : 'even'); }`;
  const output = { file: `${folder}/out.csv` };
  const first = await run([find(), script('split', split), put({ output }, ['split.odd', 'split.even'])]);
  lookUp.answer = () => ({ body: { score: 0, late: 'yes' } });
  expect(await redrive(first)).toMatchObject({ result: 'COMPLETED' });
  expect(read('out.csv')).toBe('id,score,late,done\n1,10,,1\n3,30,,3\n5,0,yes,5\n2,0,yes,2\n4,40,,4\n6,60,,6\n');
  expect(called(update)).toEqual(IDS);
});

test('tables gain only the repaired rows, and a total is replaced', async () => {
  const first = await run([
    find(),
    put({ output: into('done') }),
    { name: 'copy', from: ['find'], job: { output: into('copy') } },
    script('sum', SUM, { output: into('total') }),
  ]);
  for (const id of [5, 2]) {
    refused.delete(id);
    expect(await redrive(first)).toMatchObject({ result: 'COMPLETED' });
  }
  const ids = (name) => table(name).map(({ id }) => Number(id));
  expect([ids('done'), ids('copy'), ids('total')]).toEqual([[1, 3, 4, 6, 5, 2], [1, 3, 4, 6, 5, 2], [21]]);
});

test.each(['between.csv', 'betw*.csv'])('rows flow through a file that another node reads as %s', async (name) => {
  const file = `${folder}/between.csv`;
  const first = await run([
    find({ output: { file } }),
    { ...put({ input: { file: `${folder}/${name}` } }, []), after: ['find'] },
  ]);
  refused.clear();
  await redrive(first);
  expect([read('out.csv'), called(update)]).toEqual([WHOLE, IDS]);
});

test('a row that was called and has now changed is called anew only if that is accepted', async () => {
  const nodes = [find(), script('sum', SUM), put({}, ['sum'])];
  const first = await run(nodes);
  refused.clear();
  expect(await redrive(first)).toMatchObject({
    state: 'FAILED',
    message: expect.stringContaining('sum no longer gives'),
  });
  expect(called(update)).toEqual([14]);
  expect(await run(nodes, { acceptChanges: true })).toMatchObject({ id: first.id, result: 'COMPLETED' });
  expect(read('out.csv')).toBe('id,done\n21,21\n');
});

test('a later node that fails on the way goes on at a restart', async () => {
  const first = await run([find(), put({ maxFailures: 0 })]);
  refused.clear();
  update.answer = () => ({ status: 422 });
  expect(await redrive(first)).toMatchObject({ result: 'FAILED' });
  update.answer = ({ id }) => ({ body: { done: id } });
  await client.scheduler.restartRun({ id: first.id });
  expect(await client.handle(first.id).result()).toMatchObject({ result: 'COMPLETED' });
  expect(read('out.csv')).toBe(WHOLE);
  expect(called(update).filter((id) => id !== 2 && id !== 5)).toEqual([1, 3, 4, 6]);
});

test('what is in the way is known before any call', async () => {
  const first = await run([find(), put()]);
  home.write(`files/${folder}/out.csv`, 'edited\n');
  await expect(redrive(first)).rejects.toThrow(/Node put could not take the rows of find: .*out.csv is not what/);

  const freed = await run([find(), put()], { deactivate: true, keep: ['find'] });
  expect(freed.nodes[0].redriveObstacle).toContain('The rows of put were freed');
  await expect(redrive(freed)).rejects.toThrow('The rows of put were freed');
  expect(lookUp.calls).toHaveLength(12);
});

test('a workflow follows its last node from FAILED to COMPLETED', async () => {
  const first = await run([find({ maxFailures: 1 })]);
  refused.clear();
  expect(first.result).toBe('FAILED');
  await redrive(first);
  const now = await client.handle(first.id).describe();
  expect(now).toMatchObject({
    result: 'COMPLETED',
    message: '',
    rows: { succeeded: 6 },
    nodes: [{ state: 'COMPLETED' }],
  });
});

test('a limit tries the next rows through every node, delivers nothing, and drains no partial total', async () => {
  refused.clear();
  const total = { name: 'total', from: ['sum'], job: { http: update.http } };
  const nodes = [find(), put(), script('sum', SUM), total];
  for (const rows of [2, 4]) {
    expect(await run(nodes, { limit: 2 })).toMatchObject({ result: 'STOPPED' });
    expect(called(update)).toEqual(IDS.slice(0, rows));
    expect(home.has(`files/${folder}/out.csv`)).toBe(false);
  }
  expect(await run(nodes)).toMatchObject({ result: 'COMPLETED', tries: 3 });
  expect([read('out.csv'), called(lookUp), called(update)]).toEqual([WHOLE, IDS, [...IDS, 21]]);
});

test('each further limit takes new rows through a script, also a smaller one', async () => {
  refused.clear();
  const nodes = [find(), script('pass', 'export const consume = (row, ctx) => ctx.route(row);'), put({}, ['pass'])];
  let rows = 0;
  for (const limit of [2, 1, 2]) {
    expect(await run(nodes, { limit })).toMatchObject({ result: 'STOPPED' });
    expect(called(update)).toEqual(IDS.slice(0, (rows += limit)));
  }
  expect(await run(nodes, { limit: 1 })).toMatchObject({ result: 'COMPLETED' });
  expect([read('out.csv'), called(update)]).toEqual([WHOLE, IDS]);
});

test('an edited script that a limit holds short of the called rows is advised a higher limit', async () => {
  const nodes = (source) => [
    { name: 'pass', job: { input: { text: csv('id', IDS) }, script: { source } } },
    put({}, ['pass']),
  ];
  const edited = nodes('export const consume = (row, ctx) => ctx.route({ ...row });');
  await run(nodes('export const consume = (row, ctx) => ctx.route(row);'), { limit: 3 });

  expect((await run(edited, { limit: 1 })).message).toContain('with a higher --limit');
  expect(await run(edited)).toMatchObject({ result: 'COMPLETED' });
  expect(called(update)).toEqual(IDS);
});

test.each(['here', 'on a server'])('the command tries, restarts without its input, and redrives, %s', async (place) => {
  await using work = new Workspace();
  const where = place === 'here' ? [] : ['--server', client.address];
  work.write('in.csv', csv('id', IDS));
  const nodes = [
    find({ input: { file: 'in.csv' } }),
    put({ maxFailures: 0, output: { file: 'out.csv', fields: ['id', 'done'] } }),
  ];
  work.write('flow.json', { name: folder, nodes });
  const tried = await work.rowcall('run', 'flow.json', '--limit', '1', where);
  expect(tried).toMatchObject({ code: 3, stderr: expect.stringMatching(/Node find:[^]*→ GET[^]*Node put:[^]*→ GET/) });

  update.answer = ({ id, attempt }) => (id === 4 && attempt === 1 ? { status: 422 } : { body: { done: id } });
  expect((await work.rowcall('run', 'flow.json', where)).code).toBe(1);
  rmSync(work.path('in.csv'));
  const { json, stderr } = await work.rowcall('run', 'flow.json', '--json', where);
  expect(stderr).toMatch(/Its stored rows are used[^]*rowcall redrive .* --node find/);

  refused.clear();
  expect(await work.rowcall('redrive', json.id, '--node', 'find', where)).toMatchObject({ code: 0 });
  expect(place === 'here' ? work.read('out.csv') : (await work.rowcall('output', json.id, where)).stdout).toBe(WHOLE);
  expect(called(update)).toEqual([1, 2, 3, 4, 4, 5, 6]);
});

test('a later node that gives many rows for one loads each of them once', async () => {
  const LONG = 30_000;
  update.answer = ({ id }) => ({ body: { items: Array.from({ length: id === 3 ? LONG : 2 }, (_, n) => ({ n })) } });
  const first = await run([find(), put({ reply: { each: 'items' }, output: into('items') })]);
  refused.clear();
  expect(await redrive(first)).toMatchObject({ result: 'COMPLETED', message: '' });
  const rows = table('items');
  const sizes = IDS.map((id) => rows.filter((row) => Number(row.id) === id).length);
  expect([sizes, called(update)]).toEqual([[2, 2, LONG, 2, 2, 2], IDS]);
});
