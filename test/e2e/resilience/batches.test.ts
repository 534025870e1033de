import { status } from '@grpc/grpc-js';
import { holdCalls } from '../../support/hold';
import { customers, scoredCustomers, startTarget } from '../../support/target';
import { scoring } from '../scoring';
import { startHttpTarget } from './http-target';
import { keysOf, shareServer } from './shared-server';

const server = shareServer();

const batchesOf = ({ calls }) => calls.map(({ ids }) => ids.join(' '));
const refusing = (code, isBad) => (call) => isBad(call) && Promise.reject({ code, details: 'Not today' });
const inFours = (target, job) => ({ grpc: target.batched, batch: { size: 4 }, ...job });
const linesOf = async (run) => (await server.rejects(run)).map(({ _line, _code }) => `${_line} ${_code}`);

/** The same rows never have two keys, and other rows never have the same. */
function expectAKeyForEachBatch({ calls }) {
  const distinct = (of) => new Set(calls.map(of)).size;
  const batches = distinct(({ request }) => JSON.stringify(request));
  expect(distinct(({ key }) => key)).toBe(batches);
  expect(distinct(({ key, request }) => key + JSON.stringify(request))).toBe(batches);
}

test('rows go 100 to a call within their partitions, and the output is that of single calls', async () => {
  using target = await startTarget();
  const job = { grpc: target.batched, batch: {}, partition: { fixedCount: 2 }, output: { file: 'all.csv' } };
  const run = await server.run(30_100, { ...job, concurrency: 4 });

  expect(run).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 30_100 } });
  expect(server.files.read('all.csv')).toBe(scoredCustomers(30_100));
  const short = target.calls.filter(({ ids }) => ids.length !== 100).map(({ id, ids }) => `${id}+${ids.length}`);
  expect(short.sort()).toEqual(['15001+50', '30051+50']);
});

test('a batch may be larger than the commit interval, and than a message of results', async () => {
  using target = await startTarget();
  const text = customers(8).replaceAll('Shop', 'x'.repeat(400_000));
  const run = await server.run(0, inFours(target, { input: { text }, commitInterval: 1 }));
  expect(run).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 8 } });
  expect(batchesOf(target)).toEqual(['1 2 3 4', '5 6 7 8']);
});

test('a bad row is rejected alone, and a refused call rejects its rows, which a redrive sends as they were', async () => {
  using target = await startTarget({ before: refusing(status.INVALID_ARGUMENT, ({ id }) => id === 5) });
  const text = customers(10).replace('Ltd",1', 'Ltd",one').replace('Ltd",6', 'Ltd",six');
  const run = await server.run(0, inFours(target, { input: { text }, maxFailures: 5 }));

  expect(run).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 5, rejected: 5 } });
  const refused = 'INVALID_ARGUMENT';
  expect(await linesOf(run)).toEqual(['3 BAD_VALUE', `6 ${refused}`, `7 ${refused}`, '8 BAD_VALUE', `9 ${refused}`]);
  const handle = server.client.handle(run.id);
  await handle.redrive();
  target.before = () => {};
  const corrections = Buffer.from('id,name,amount,_line\n2,Two,1,3\n7,Seven,6,8\n');
  expect(await handle.redrive({ corrections })).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 10 } });

  expect(batchesOf(target)).toEqual(['1 3 4', '5 6 8', '9 10', '5 6 8', '2', '5 6 7 8']);
  // Each refusal is followed by a new key.
  expect(new Set(target.calls.map(({ key }) => key)).size).toBe(target.calls.length);
});

test('a redrive with a smaller size gets the good rows of a refused batch through', async () => {
  using target = await startTarget({ before: refusing(status.INVALID_ARGUMENT, ({ ids }) => ids.includes(2)) });
  const submit = server.job(6, inFours(target));
  const handle = server.client.handle((await submit()).id);
  await expect(handle.redrive({ batchSize: 1 })).rejects.toThrow('only once every row has a result');

  await submit({ maxFailures: 4 });
  const run = await handle.redrive({ batchSize: 1 });
  expect(run).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 5, rejected: 1 } });
  expect(batchesOf(target)).toEqual(['1 2 3 4', '1 2 3 4', '5 6', '1', '2', '3', '4']);
  expectAKeyForEachBatch(target);
  expect(run.report.warnings).toEqual([]);
});

test('a redrive with another size names the rows that may have taken effect under another key', async () => {
  using target = await startTarget({ before: refusing(status.INTERNAL, ({ ids }) => ids.length === 4) });
  const submit = server.job(6, inFours(target));
  await submit();
  const { id, report } = await submit({ maxFailures: 4 });
  expect(report.warnings).toEqual([expect.stringContaining('The idempotency key was the same')]);

  const run = await server.client.handle(id).redrive({ batchSize: 1 });
  expect(run.report.warnings).toEqual([expect.stringMatching(/^Lines 2, 3, 4, 5 may .* other idempotency keys/)]);
});

test('a batch that the budget cannot take whole is not rejected in part', async () => {
  using target = await startTarget({ before: refusing(status.INVALID_ARGUMENT, ({ id }) => id < 9) });
  const submit = server.job(9, inFours(target, { maxFailures: 6 }));

  expect(await submit()).toMatchObject({
    result: 'FAILED',
    rows: { succeeded: 0, rejected: 4 },
    message: expect.stringMatching(/^The batch of 4 rows from line 6 failed with INVALID_ARGUMENT: Not today\./),
  });
  expect(await submit({ maxFailures: 8, partition: { fixedSize: 3 } })).toMatchObject({ rows: { rejected: 8 } });
  expect(batchesOf(target)).toEqual(['1 2 3 4', '5 6 7 8', '5 6 7 8', '9']);
  expectAKeyForEachBatch(target);
});

test('a bad row that ends the run holds its batch back until it is corrected', async () => {
  using target = await startTarget();
  server.files.write('typo.csv', customers(8).replace('Ltd",5', 'Ltd",five'));
  const submit = server.job(0, inFours(target, { input: { file: 'typo.csv' } }));

  expect(await submit()).toMatchObject({ result: 'FAILED', message: expect.stringMatching(/^Line 7 failed/) });
  server.files.write('typo.csv', customers(8));
  expect(await submit()).toMatchObject({ result: 'COMPLETED' });
  expect(batchesOf(target)).toEqual(['1 2 3 4', '5 6 7 8']);
});

test('retry, accept and rateLimit apply to calls', async () => {
  using target = await startTarget();
  target.before = ({ id }) => {
    if (id === 1 && target.calls.length === 1) throw { code: status.UNAVAILABLE };
    if (id === 5) throw { code: status.NOT_FOUND };
  };
  const job = { accept: ['NOT_FOUND'], output: { fields: ['_code'] }, rateLimit: 1000 };
  const run = await server.run(6, inFours(target, job));

  expect((await server.rows(run)).map(({ _code }) => _code).join()).toBe('OK,OK,OK,OK,NOT_FOUND,NOT_FOUND');
  expect(batchesOf(target)).toEqual(['1 2 3 4', '1 2 3 4', '5 6']);
  expectAKeyForEachBatch(target);
});

test('a reply of another length fails the run, whatever the budget, and loses nothing', async () => {
  using target = await startTarget();
  target.tamper = (results) => (target.calls.length === 2 ? results.slice(1) : results);
  const submit = server.job(10, inFours(target, { maxFailures: 10, output: { file: 'mended.csv' } }));

  expect(await submit()).toMatchObject({
    result: 'FAILED',
    rows: { succeeded: 4, rejected: 0 },
    message: expect.stringMatching(/3 results for 4 rows.*batch from line 6/),
  });
  expect(await submit()).toMatchObject({ result: 'COMPLETED' });
  expect(server.files.read('mended.csv')).toBe(scoredCustomers(10));
  expect(batchesOf(target)).toEqual(['1 2 3 4', '5 6 7 8', '5 6 7 8', '9 10']);
  expectAKeyForEachBatch(target);
});

test('another size is a change to what calls carry', async () => {
  using target = await startTarget();
  const submit = server.job(9, inFours(target));
  await submit({}, { limit: 4 });

  const message = expect.stringContaining('batch.size was 4 and is now 3');
  expect(await submit({ batch: { size: 3 } })).toMatchObject({ result: 'RESTART_FAILED', message });
  expect(await submit({ batch: { size: 3 } }, { acceptChanges: true })).toMatchObject({ result: 'COMPLETED' });
  expect(batchesOf(target)).toEqual(['1 2 3 4', '5 6', '7 8 9']);
});

test('a limit cuts a batch short for good, but not one that may have been sent', async () => {
  using target = await startTarget({ before: refusing(status.UNAVAILABLE, () => true) });
  const submit = server.job(9, inFours(target, { retry: { attempts: 1 }, partition: { sequential: {} } }));

  expect(await submit({}, { limit: 2 })).toMatchObject({ result: 'FAILED' });
  target.before = refusing(status.UNAVAILABLE, ({ id }) => id === 5);
  expect(await submit()).toMatchObject({ result: 'FAILED', rows: { succeeded: 4 } });
  target.before = () => {};
  expect(await submit({}, { limit: 1 })).toMatchObject({ result: 'STOPPED', rows: { succeeded: 8 } });

  expect(batchesOf(target)).toEqual(['1 2', '1 2', '3 4', '5 6 7 8', '5 6 7 8']);
  expectAKeyForEachBatch(target);
});

test('a dry run shows batches and sends none', async () => {
  using target = await startTarget();
  const { report } = await server.job(9, inFours(target, { parameters: { tenant: 'acme' } }))({}, { dryRun: true });
  expect(report.samples.map(({ line }) => line)).toEqual([2, 6, 10]);
  expect(report.samples[0].request).toMatch(/{"tenant":"acme","items":\[{"id":"1",.* and 1 more row$/);
  expect(target.calls).toEqual([]);
});

test('an HTTP batch is posted as an array', async () => {
  const answer = ({ body }) => ({ body: JSON.parse(body).map(({ id }) => ({ score: id * 10 })) });
  using target = await startHttpTarget({ answer });
  const run = await server.run(3, { http: { url: target.origin }, batch: { size: 2 } });
  expect((await server.rows(run)).map(({ id, score }) => `${id} ${score}`)).toEqual(['1 10', '2 20', '3 30']);
  expect(target.calls.map(({ method }) => method)).toEqual(['POST', 'POST']);
});

test.each([
  [{ batch: {} }, 'needs grpc or http'],
  [{ auth: {} }, 'needs grpc or http'],
  [{ batch: {}, script: { source: '' } }, 'needs grpc or http'],
  [{ batch: { size: 10_001 }, http: { url: 'http://127.0.0.1' } }, 'batch.size is 10001, and the limit is 10000'],
])('%j is refused', async (job, message) => {
  await expect(server.run(1, job)).rejects.toThrow(message);
});

test('a crash repeats only the batches in the window, with their keys', async () => {
  await using scene = await scoring(40);
  const { target, work, job } = scene;
  work.write('job.json', { ...job, ...inFours(target, { commitInterval: 6, concurrency: 2 }) });
  using held = holdCalls(target, ({ id }) => id === 9 || id >= 21);
  const command = work.start('run', 'job.json');
  await held.reached(2);
  command.child.kill('SIGKILL');
  await command.ended;
  held.release();

  expect((await work.rowcall('run', 'job.json')).code).toBe(0);
  expect(work.read('out.csv')).toBe(scoredCustomers(40));
  expect(new Set(batchesOf(target)).size).toBe(10);
  expect(keysOf(target, 9)).toHaveLength(2);
  expect(target.calls.length).toBeLessThanOrEqual(10 + 3);
  expectAKeyForEachBatch(target);
});
