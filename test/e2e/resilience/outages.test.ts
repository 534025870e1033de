import { status } from '@grpc/grpc-js';
import { range } from '../../support/range';
import { customers, startTarget } from '../../support/target';
import { startHttpTarget } from './http-target';
import { idsCalled, milliseconds, shareServer } from './shared-server';

const server = shareServer();

const posting = (target) => ({ ...target.http, method: 'POST' });
const failing = (status, when) => startHttpTarget({ answer: (call) => (when(call) ? { status } : {}) });
const quickly = { maxBackoff: milliseconds(5) };

describe('a service that goes down after a success', () => {
  test.each([1, 8])('is waited for, with %d in flight', async (concurrency) => {
    using target = await failing(503, () => target.calls.length > 20 && target.calls.length < 150);
    const run = await server.run(100, { http: posting(target), concurrency, retry: quickly });
    expect(run).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 100 } });
  });

  test('is waited for by a restart too', async () => {
    using target = await failing(503, () => target.calls.length > 1 && target.calls.length < 40);
    const submit = server.job(5, { http: posting(target), retry: quickly });
    await submit({}, { limit: 1 });
    expect(await submit()).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 5 } });
  });

  test('ends the run after maxOutageWait, and rejects no row', async () => {
    using target = await failing(503, ({ id }) => id > 2);
    const retry = { maxOutageWait: milliseconds(300) };
    expect(await server.run(9, { http: posting(target), retry, maxFailures: 9 })).toMatchObject({
      result: 'FAILED',
      rows: { succeeded: 2, rejected: 0 },
      message: expect.stringMatching(/longer than retry.maxOutageWait: Service Unavailable \(at line 4\)/),
    });
  });

  test.each([
    ['the last row is blamed', 2],
    ['the run is given up', 3],
  ])('is tried once more at the end of the wait, before %s', async (_, rows) => {
    const down = { status: 408, headers: { 'Retry-After': '0' } };
    using target = await startHttpTarget({ answer: ({ id, attempt }) => (id === 2 && attempt <= 5 ? down : {}) });
    const retry = { backoff: milliseconds(20_000), maxOutageWait: milliseconds(1500) };
    const run = await server.run(rows, { http: posting(target), retry, partition: { sequential: {} }, maxFailures: 1 });

    expect(run).toMatchObject({ result: 'COMPLETED', rows: { succeeded: rows } });
  });

  test('costs the calls that were in flight, and the run goes on', async () => {
    let release;
    const allInFlight = new Promise((resolve) => (release = resolve));
    using target = await startHttpTarget({
      async answer({ id }) {
        if (id <= 40 || id > 56) return {};
        if (target.calls.length === 56) release();
        await allInFlight;
        return { status: 502 };
      },
    });
    const run = await server.run(200, { http: posting(target), concurrency: 16, maxFailures: 50 });

    expect(run).toMatchObject({ result: 'COMPLETED', rows: { rejected: 16 } });
    expect(target.calls).toHaveLength(200);
  });
});

test('a service that has never answered fails the run after a few calls', async () => {
  using target = await failing(503, () => true);
  expect(await server.run(100, { http: posting(target) })).toMatchObject({ result: 'FAILED', rows: { rejected: 0 } });
  expect(idsCalled(target)).toEqual([1, 1, 1, 1, 1, 2, 3, 4]);
});

test('each call in doubt is followed by a longer wait', async () => {
  using target = await failing(502, ({ id }) => id <= 3);
  await server.run(4, { http: posting(target), maxFailures: 3, retry: { backoff: milliseconds(60) } });
  const gaps = target.calls.slice(1).map(({ at }, i) => at - target.calls[i].at);
  expect(gaps.map((gap, i) => gap >= 30 * 2 ** i - 5)).toEqual([true, true, true]);
});

describe('a poison row is a bad row', () => {
  test.each([
    ['among others', [7], {}],
    ['with calls side by side', [7], { concurrency: 4 }],
    ['as the first row', [1], {}],
    ['beside others like it', [5, 6, 7, 8, 9, 10], {}],
    ['as the last row', [20], { retry: { attempts: 2 } }],
    ['in partitions', [3, 13], { partition: { fixedCount: 2 }, retry: { attempts: 2 } }],
  ])('%s', async (_, poison, job) => {
    using target = await failing(503, ({ id }) => poison.includes(id));
    const run = await server.run(20, { http: posting(target), maxFailures: poison.length, ...job });

    expect(run).toMatchObject({ result: 'COMPLETED' });
    expect(await server.rejects(run)).toMatchObject(poison.map((id) => ({ id: String(id), _code: '503' })));
  });

  test('when it drops the connection of an idempotent job', async () => {
    using target = await startHttpTarget({ answer: ({ id, hangUp }) => (id === 2 ? hangUp() : {}) });
    const run = await server.run(4, { http: target.http, maxFailures: 1 });
    expect(await server.rejects(run)).toMatchObject([{ id: '2', _code: 'IN_DOUBT' }]);
  });

  test('and beyond the budget, the message says so', async () => {
    using target = await failing(503, ({ id }) => id === 2);
    const submit = server.job(9, { http: posting(target) });
    expect(await submit()).toMatchObject({
      result: 'FAILED',
      message: expect.stringMatching(/^Line 3 .*raise maxFailures/),
    });
    expect(await submit({ maxFailures: 1 })).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 8 } });
  });

  test('and whoever removes it from the file is shown the way that repeats no call', async () => {
    using target = await failing(503, ({ id }) => id === 2);
    const submit = server.job(9, { http: posting(target) });
    await submit();

    expect(await submit({ input: { text: customers(9).replace(/^2,.*\n/m, '') } })).toMatchObject({
      result: 'RESTART_FAILED',
      message: expect.stringContaining('leave it in the file and raise maxFailures'),
    });
  });

  test('but a job that asks for sequential calls no row ahead of it', async () => {
    using target = await failing(503, ({ id }) => id === 2);
    const job = { partition: { sequential: {} }, retry: { maxOutageWait: milliseconds(100) }, maxFailures: 1 };
    expect(await server.run(4, { http: posting(target), ...job })).toMatchObject({ result: 'FAILED' });
    expect(new Set(idsCalled(target))).toEqual(new Set([1, 2]));
  });
});

describe('a wall of refusals', () => {
  test('of 403 stops the run, and leaves its rows to the restart', async () => {
    using target = await failing(403, ({ id }) => id > 5);
    const submit = server.job(200, { http: posting(target), maxFailures: 200, output: { file: 'walled.csv' } });

    expect(await submit()).toMatchObject({
      result: 'FAILED',
      rows: { succeeded: 5, rejected: 0 },
      message: expect.stringContaining('refused 50 calls in a row'),
    });
    expect(idsCalled(target)).toEqual(range(1, 55));
    expect(server.files.has('walled.csv')).toBe(false);
    target.answer = () => {};
    expect(await submit()).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 200 } });
  });

  test('of 500 rejects the rows of a POST outside the budget, and never sends them again', async () => {
    using target = await failing(500, () => true);
    const submit = server.job(80, { http: posting(target), maxFailures: 60 });

    expect(await submit()).toMatchObject({ result: 'FAILED', rows: { rejected: 50 } });
    target.answer = () => {};
    expect(await submit({ maxFailures: 0 })).toMatchObject({
      result: 'COMPLETED',
      rows: { succeeded: 30, rejected: 50 },
    });
    expect(target.calls).toHaveLength(80);
  });

  test.each([
    ['in partitions', { partition: { fixedCount: 4 } }],
    ['committed one by one', { commitInterval: 1 }],
  ])('is also every call of a small run, %s', async (_, job) => {
    using target = await failing(500, () => true);
    expect(await server.run(12, { http: target.http, maxFailures: 12, ...job })).toMatchObject({
      result: 'FAILED',
      rows: { rejected: 0 },
      message: expect.stringContaining('refused every call'),
    });
  });

  test('is made of batches too, in gRPC', async () => {
    using target = await startTarget({ before: () => Promise.reject({ code: status.PERMISSION_DENIED }) });
    const run = await server.run(200, { grpc: target.batched, batch: { size: 2 }, maxFailures: 200 });
    expect(run).toMatchObject({ result: 'FAILED', rows: { rejected: 0 } });
    expect(target.calls).toHaveLength(50);
  });

  test('is broken by any other answer, and a setting raises the number', async () => {
    using target = await startHttpTarget({ answer: ({ id }) => ({ status: id === 45 ? 404 : id === 90 ? 200 : 403 }) });
    expect(await server.run(120, { http: target.http, maxFailures: 120 })).toMatchObject({ result: 'COMPLETED' });
    target.answer = ({ id }) => ({ status: id === 1 ? 200 : 403 });
    const job = { http: target.http, maxFailures: 120, maxRefusalsInARow: 200 };
    expect(await server.run(120, job)).toMatchObject({ result: 'COMPLETED', rows: { rejected: 119 } });
  });

  test('is not formed by redriven rows', async () => {
    using target = await failing(403, ({ id }) => id % 2 === 0);
    const run = await server.run(140, { http: target.http, maxFailures: 70 });
    expect(await server.client.handle(run.id).redrive()).toMatchObject({ result: 'COMPLETED', rows: { rejected: 70 } });
  });
});
