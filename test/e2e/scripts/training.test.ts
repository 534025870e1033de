import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { startRowcall } from '../../../dist/services/cli/src/testing';
import { until } from '../../support/until';
import { ROOT, Workspace } from '../../support/workspace';
import { all, counting } from './scripting';

const MANUAL = /```ts\n(.*?)```/s.exec(readFileSync(join(ROOT, 'docs/compatibility/training.md'), 'utf8'))[1];

const work = new Workspace();
let rowcall;
beforeAll(async () => {
  cpSync(join(ROOT, 'examples/quantization'), work.folder, { recursive: true });
  rowcall = await startRowcall({ files: work.folder });
});
afterAll(() => Promise.all([rowcall.close(), work.close()]));

const learning = (job) => ({ name: 'learning', nodes: [{ name: 'learn', job }] });
const modelOf = (run, node) => JSON.parse(run.nodes.find(({ name }) => name === node).model);

test('the quantization example learns its bins from the typed rows of the node before, and applies them', async () => {
  const run = await rowcall.run(parse(work.read('workflow.yaml')));
  expect(run).toMatchObject({ result: 'COMPLETED', message: '' });
  expect(modelOf(run, 'quantize')).toEqual({ edges: [9.1, 17.8, 23.4] });
  expect(work.read('binned.csv')).toMatch(
    /^sensor,celsius,bin\nroof,21.5,3\ncellar,9.1,1\nattic,34.2,4\ngarden,17.8,2\n/,
  );
});

test("the manual's model is of the whole input, whatever the partitions and routes", async () => {
  const source = `${MANUAL} export function drain(ctx) { ctx.route(ctx.model, 'models'); }`;
  const job = counting(4, source, { partition: { fixedSize: 3 }, output: { file: 'o.csv' }, routes: { models: {} } });
  expect(await rowcall.run(learning(job), { teach: true })).toMatchObject({ result: 'COMPLETED', message: '' });
  expect(work.read('o.csv')).toBe('n,deviation\n1,-1.5\n2,-0.5\n3,0.5\n4,1.5\n');
});

test('a training that is paused sees each row once', async () => {
  const handle = await rowcall.start(counting(3000, MANUAL, { script: { training: true, threadBuffer: 10 } }));
  await until('some rows are committed', async () => (await handle.describe()).rows.succeeded > 0);
  await handle.pause();
  expect((await handle.describe()).report.model).toBe('');
  await handle.resume();
  expect((await handle.result()).report.model).toBe('{"mean":1500.5}');
});

test('a job may bring its model, and is warned if it has none', async () => {
  const trained = await rowcall.run(counting(1, MANUAL, { script: { model: '{"mean": 3}' } }));
  expect(await all(rowcall.handle(trained.id).rows())).toEqual([{ n: 1, deviation: -2 }]);
  expect((await rowcall.run(counting(1, MANUAL))).report.warnings).toEqual([
    expect.stringContaining('not been trained'),
  ]);
  await expect(rowcall.run(counting(1, MANUAL, { script: { model: '{' } }))).rejects.toThrow(
    'script.model is not JSON',
  );
});

test.each([
  ['ctx.state.seen = new Set([row.n])', 'cannot hold a Set, as in "seen"'],
  ['ctx.state.lowest = -Infinity', 'cannot hold -Infinity, as in "lowest"'],
  ["ctx.state.text = 'x'.repeat(2e6)", 'over the limit of 1 MB'],
  ['ctx.route(row)', 'ctx.route works in consume, drain, not in train'],
  ['return { mean: 1 }', 'return the model from "endTraining"'],
])('a training fails on %s', async (body, message) => {
  const run = await rowcall.run(learning(counting(1, `export function train(row, ctx) { ${body}; }`)), { teach: true });
  expect(run).toMatchObject({ result: 'FAILED', message: expect.stringContaining(message) });
});
