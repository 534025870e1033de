import { connect } from '#sdk';
import { startRowcall } from '../../../dist/services/cli/src/testing';
import { range } from '../../support/range';
import { until } from '../../support/until';
import { Workspace } from '../../support/workspace';
import { all, counting } from './scripting';

const work = new Workspace();
let rowcall;
beforeAll(async () => (rowcall = await startRowcall({ files: work.folder })));
afterAll(() => Promise.all([rowcall.close(), work.close()]));

const rowsOf = (run) => all(rowcall.handle(run.id).rows({ partial: true }));
const totalsOf = async (run) => (await rowsOf(run)).map(({ total }) => total);
const sumTo = (n) => (n * (n + 1)) / 2;

const totalling = (more = '') => `let total = 0;
  export function consume({ n }, ctx) { total += n; ctx.route({ total }); ${more} }`;

test.each([
  ['let total = 0;', 'total += n'],
  ['export let total = 0;', 'total += n'],
  ['const seen = new Set();', 'sumTo(seen.add(n).size)'],
  ['const seen: number[] = [], ALL = { seen };', 'sumTo(ALL.seen.push(n))'],
  ['const add = ((sum) => (n) => (sum += n))(0);', 'add(n)'],
  ['const sums = { all: 0, add(n) { return (this.all += n); } };', 'sums.add(n)'],
  ['class Sum { static all = 0; }', 'Sum.all += n'],
  ['function sum() {} sum.all = 0;', 'sum.all += n'],
  ['const sums = new Int32Array(1);', 'sums[0] += n'],
  ['const LETTER = /./g;', "LETTER.exec('abcd') && sumTo(LETTER.lastIndex)"],
  ['', '(globalThis as any).sum = ((globalThis as any).sum ?? 0) + n'],
])('%s gives the same result after a limit: %s', async (declarations, total) => {
  const source = `${declarations} const sumTo = ${String(sumTo)};
    export function consume({ n }, ctx) { ctx.route({ total: (${total}) }); }`;
  const options = {
    runIdentifier: Buffer.from(declarations + total)
      .toString('hex')
      .slice(0, 60),
  };
  expect(await rowcall.run(counting(4, source), { ...options, limit: 2 })).toMatchObject({ result: 'STOPPED' });
  const run = await rowcall.run(counting(4, source), options);
  expect(run).toMatchObject({ result: 'COMPLETED', tries: 2, rows: { succeeded: 4 } });
  expect(await totalsOf(run)).toEqual([1, 3, 6, 10]);
});

test.each([
  ['const SUMS = { all: 0 };', 'SUMS.all++'],
  ['let calls = 0; export const SUMS = { all: 0 };', 'SUMS.all++'],
  ['const CODES = new Map([[1, 2]]);', 'CODES.set(2, 3)'],
  ['function sum() {}', '(sum as any).all = 1'],
  ['const sum = () => {};', '(sum as any).all = 1'],
  ['class Sum {}', '(Sum.prototype as any).all = 1'],
  ['enum Kind { A }', '(Kind as any).all = 1'],
  ['const WORD = /a/;', '(WORD as any).all = 1'],
  ['', '(Math as any).all = 1'],
  ['', '(Array.prototype as any).all = 1'],
])('a change to what is frozen is an error: %s %s', async (declarations, change) => {
  const run = await rowcall.run(counting(1, `${declarations} export function consume() { ${change}; }`));
  expect(run).toMatchObject({
    result: 'FAILED',
    message: expect.stringMatching(/Line 2 failed.*Constants are frozen/),
  });
});

test('a frozen script can still name fields after those of a prototype', async () => {
  const source = `export function consume(_, ctx) { const counts: any = {}; counts['toString'] = 1; ctx.route(counts); }`;
  expect(await rowsOf(await rowcall.run(counting(1, source)))).toEqual([{ toString: 1 }]);
});

test('rejects, cancelled batches and the log are withdrawn with the results, and finished partitions stay', async () => {
  const source = totalling(`ctx.log(n);
    if (n % 10 === 2) { ctx.hintEndBatch(); ctx.cancelBatch('no'); }
    if (n % 10 === 4) ctx.reject('four');`);
  const job = counting(20, source, {
    partition: { fixedSize: 10 },
    maxParallelPartitions: 1,
    maxFailures: 2,
    script: { onCancelBatch: { continue: {} } },
  });
  const whole = await rowcall.run(job, { runIdentifier: 'whole' });
  expect(await rowcall.run(job, { runIdentifier: 'parts', limit: 15 })).toMatchObject({ rows: { rejected: 6 } });
  const run = await rowcall.run(job, { runIdentifier: 'parts' });

  expect(run).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 14, rejected: 6 } });
  expect(run.report.log.map(({ text }) => Number(text))).toEqual(range(1, 20));
  expect(await rowsOf(run)).toEqual(await rowsOf(whole));
  expect(await all(rowcall.handle(run.id).rejects())).toEqual(await all(rowcall.handle(whole.id).rejects()));
});

test('a failure beyond the budget stops at its row, and a restart and a redrive see each row once', async () => {
  const job = (maxFailures) => counting(100, totalling("if (n % 40 === 0) ctx.reject('round');"), { maxFailures });
  const failed = await rowcall.run(job(1), { runIdentifier: 'budget' });
  expect(failed).toMatchObject({ result: 'FAILED', rows: { succeeded: 78, rejected: 1 } });
  expect(failed.message).toMatch(/^Line 81 failed with REJECTED: round\./);
  expect(await rowsOf(failed)).toHaveLength(78);

  const run = await rowcall.run(job(2), { runIdentifier: 'budget' });
  expect(await totalsOf(run)).toEqual(range(1, 100).flatMap((n) => (n % 40 === 0 ? [] : sumTo(n))));

  const corrections = [41, 81].map((_line) => ({ n: 1, _line }));
  const redriven = await rowcall.handle(run.id).redrive({ corrections });
  expect((await totalsOf(redriven)).at(-1)).toBe(5050 - 39 - 79);
});

test('a nested row is not consumed twice, and the state may hold anything', async () => {
  const source = `let total = 0;
    export function consume({ n }, ctx) { ctx.state.read = () => total; total += n; ctx.route({ all: [ctx.state.read()] }); }`;
  expect(await rowsOf(await rowcall.run(counting(3, source)))).toEqual([{ all: [1] }, { all: [3] }, { all: [6] }]);
});

describe('a training', () => {
  const TRAIN = 'let sum = 0; export function train({ n }) { sum += n; }';

  test('that is paused sees each row once', async () => {
    const source = `${TRAIN} export const endTraining = () => ({ sum });`;
    const handle = await rowcall.start(counting(1000, source, { script: { training: true, threadBuffer: 10 } }));
    await until('some rows are committed', async () => (await handle.describe()).rows.succeeded > 0);
    await handle.pause();
    await handle.resume();
    expect((await handle.result()).report.model).toBe('{"sum":500500}');
  });

  test('fails if all that it learned would be lost', async () => {
    const { result, message } = await rowcall.run(counting(2, TRAIN, { script: { training: true } }));
    expect([result, message]).toEqual(['FAILED', expect.stringContaining('Return the model from endTraining')]);
  });
});

test('a partition keeps its worker while another run waits', async () => {
  await using client = connect((await work.serve(['--data', 'turns', '--max-partitions', '1'])).address);
  // It outlasts a turn, and would begin again at a later time if it gave way.
  const source = `const began = Date.now();
    export function consume({ n }, ctx) { while (Date.now() < began + 100 * n); ctx.route({ began }); }`;
  const slow = await client.start(counting(45, source, { script: { threadBuffer: 2 } }));
  await until('some rows are committed', async () => (await slow.describe()).rows.succeeded > 0);
  const underWay = Date.now();
  expect(await client.run(counting(1, source))).toMatchObject({ result: 'COMPLETED' });
  await slow.result();
  expect((await all(slow.rows())).at(-1).began).toBeLessThan(underWay);
});
