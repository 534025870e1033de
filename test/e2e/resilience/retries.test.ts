import { Metadata, status } from '@grpc/grpc-js';
import { startTarget } from '../../support/target';
import { until } from '../../support/until';
import { never, startHttpTarget } from './http-target';
import { idsCalled, keysOf, milliseconds, shareServer } from './shared-server';

const server = shareServer();

// Timers count whole milliseconds from the start of a turn of the event loop, so they can seem a little early.
const EARLY_MS = 5;
const gaps = ({ calls }) => calls.slice(1).map(({ at }, i) => at - calls[i].at + EARLY_MS);

/** A gRPC service that answers its first calls with an error. */
async function failingAtFirst(times, error) {
  const target = await startTarget({
    before() {
      if (target.calls.length <= times) throw error;
    },
  });
  return target;
}

const pushback = (ms) => Metadata.fromHttp2Headers({ 'grpc-retry-pushback-ms': String(ms) });

describe('what is retried, with the same key', () => {
  test.each(['UNAVAILABLE', 'RESOURCE_EXHAUSTED', 'ABORTED'])('%s', async (code) => {
    using target = await failingAtFirst(2, { code: status[code] });
    expect(await server.run(1, { grpc: target.grpc })).toMatchObject({ result: 'COMPLETED' });
    expect(keysOf(target, 1)).toEqual(Array(3).fill(target.calls[0].key));
  });

  test.each([408, 425, 429, 503])('%d', async (status) => {
    using target = await startHttpTarget({ answer: ({ attempt }) => (attempt < 3 ? { status } : {}) });
    expect(await server.run(1, { http: { ...target.http, method: 'POST' } })).toMatchObject({ result: 'COMPLETED' });
    expect(keysOf(target, 1)).toEqual(Array(3).fill(target.calls[0].key));
  });
});

test('any other error rejects its row at once', async () => {
  using target = await startHttpTarget({ answer: () => ({ status: 500 }) });
  const run = await server.run(1, { http: target.http, maxFailures: 1 });
  expect(await server.rejects(run)).toMatchObject([{ _code: '500' }]);
  expect(idsCalled(target)).toEqual([1]);
});

test('retry.on replaces the list', async () => {
  using target = await startHttpTarget({ answer: ({ id }) => ({ status: id === 1 ? 500 : 503 }) });
  const run = await server.run(2, { http: target.http, retry: { on: ['500'], attempts: 3 }, maxFailures: 2 });
  expect(run).toMatchObject({ result: 'FAILED', rows: { rejected: 1 } });
  expect(idsCalled(target)).toEqual([1, 1, 1, 2]);
});

test('an oversized message is never retried', async () => {
  using target = await startTarget();
  const input = { text: `id,name\n1,${'x'.repeat(5 << 20)}\n` };
  const run = await server.run(0, { input, grpc: target.grpc, maxFailures: 1 });
  expect(run).toMatchObject({ result: 'COMPLETED', report: { reasons: [{ code: 'RESOURCE_EXHAUSTED', rows: 1 }] } });

  using http = await startHttpTarget({ answer: () => ({ status: 413, headers: { 'retry-after': '1' } }) });
  await server.run(1, { http: http.http, retry: { on: ['413'] } });
  expect(idsCalled(http)).toEqual([1]);
});

describe('waiting', () => {
  test('the backoff doubles, and jitter takes off at most half', async () => {
    using target = await failingAtFirst(3, { code: status.UNAVAILABLE });
    await server.run(1, { grpc: target.grpc, retry: { backoff: milliseconds(60) } });
    expect(gaps(target).map((gap, i) => gap >= 30 * 2 ** i)).toEqual([true, true, true]);
  });

  test('Retry-After is honoured', async () => {
    const throttled = { status: 429, headers: { 'retry-after': '1' } };
    using target = await startHttpTarget({ answer: ({ attempt }) => (attempt === 1 ? throttled : {}) });
    await server.run(1, { http: target.http });
    expect(gaps(target)[0]).toBeGreaterThanOrEqual(1000);
  });

  test('Retry-After holds through pauses', async () => {
    using target = await startHttpTarget({ answer: () => ({ status: 429, headers: { 'retry-after': '500' } }) });
    const handle = await server.client.start({ input: { text: 'id\n1\n' }, http: target.http });
    const waiting = () => until('it waits', async () => (await handle.describe()).wait);
    const first = await waiting();
    for (const _ of ['once', 'again']) {
      await handle.pause();
      await until('it is paused', async () => (await handle.describe()).state === 'PAUSED');
      await handle.resume();
      expect(+(await waiting()).until).toBeCloseTo(+first.until, -3);
    }
    await handle.cancel();
    expect(await handle.result()).toMatchObject({ result: 'STOPPED' });
    expect(target.calls).toHaveLength(1);
  });

  test('pushback is honoured', async () => {
    using target = await failingAtFirst(1, { code: status.UNAVAILABLE, metadata: pushback(300) });
    await server.run(1, { grpc: target.grpc });
    expect(gaps(target)[0]).toBeGreaterThanOrEqual(300);
  });

  test('negative pushback rejects the row', async () => {
    using target = await failingAtFirst(1, { code: status.UNAVAILABLE, metadata: pushback(-1) });
    expect(await server.run(1, { grpc: target.grpc, maxFailures: 1 })).toMatchObject({ rows: { rejected: 1 } });
    expect(idsCalled(target)).toEqual([1]);
  });

  test('throttling spends no attempts', async () => {
    using target = await failingAtFirst(6, { code: status.RESOURCE_EXHAUSTED });
    expect(await server.run(1, { grpc: target.grpc, retry: { attempts: 1 } })).toMatchObject({ result: 'COMPLETED' });
  });

  test('throttling beyond maxThrottleWait fails the run and rejects no row', async () => {
    using target = await failingAtFirst(Infinity, { code: status.RESOURCE_EXHAUSTED, metadata: pushback(20) });
    const retry = { maxThrottleWait: milliseconds(50) };
    expect(await server.run(2, { grpc: target.grpc, retry, maxFailures: 2 })).toMatchObject({
      result: 'FAILED',
      rows: { rejected: 0 },
      message: expect.stringContaining('retry.maxThrottleWait'),
    });
    expect(idsCalled(target)).toEqual([1, 1, 1]);
  });

  test('a cancel does not wait for Retry-After', async () => {
    using target = await startHttpTarget({ answer: () => ({ status: 429, headers: { 'retry-after': '500' } }) });
    const cancel = new AbortController();
    const options = { signal: cancel.signal, onProgress: ({ wait }) => wait && cancel.abort() };
    const run = server.job(9, { http: target.http, concurrency: 9, adaptive: true })({}, options);
    expect(await run).toMatchObject({ result: 'STOPPED', rows: { succeeded: 0, rejected: 0 } });
  });
});

describe('timeouts', () => {
  // Long enough for the calls that are meant to succeed, on a busy machine too.
  const timeout = milliseconds(1500);
  const firstCallHangs = ({ id, attempt }) => (id === 1 && attempt === 1 ? never() : {});

  test.concurrent('a call that timed out is rejected, and only a redrive makes it again', async () => {
    using target = await startHttpTarget({ answer: firstCallHangs });
    const submit = server.job(3, { http: { ...target.http, method: 'POST' }, timeout, maxFailures: 1 });
    await submit({}, { limit: 2 });
    const run = await submit();

    expect(await server.rejects(run)).toMatchObject([{ id: '1', _code: 'DEADLINE_EXCEEDED' }]);
    expect(idsCalled(target)).toEqual([1, 2, 3]);
    expect(await server.client.handle(run.id).redrive()).toMatchObject({ rows: { succeeded: 3, rejected: 0 } });
    expect(idsCalled(target)).toEqual([1, 2, 3, 1]);
  });

  test.concurrent('a gRPC call that timed out is rejected', async () => {
    using target = await startTarget();
    target.before = never;
    const run = await server.run(1, { grpc: target.grpc, timeout, maxFailures: 1 });
    expect(await server.rejects(run)).toMatchObject([{ _code: 'DEADLINE_EXCEEDED' }]);
    expect(idsCalled(target)).toEqual([1]);
  });

  test.concurrent.each([
    ['a GET', 'GET', undefined],
    ['an idempotent POST', 'POST', true],
  ])('%s is retried', async (_, method, idempotent) => {
    using target = await startHttpTarget({ answer: firstCallHangs });
    const run = await server.run(1, { http: { ...target.http, method }, timeout, idempotent });
    expect(run.result).toBe('COMPLETED');
    expect(idsCalled(target)).toEqual([1, 1]);
  });
});

describe('a fault of the service rejects no row, and the run goes on from there', () => {
  test('an outage that outlasts the retries', async () => {
    using target = await startHttpTarget({ answer: ({ id }) => ({ status: id < 3 ? 200 : 503 }) });
    const submit = server.job(4, { http: target.http, retry: { attempts: 3 }, maxFailures: 4 });

    expect(await submit()).toMatchObject({
      result: 'FAILED',
      rows: { succeeded: 2, rejected: 0 },
      message: expect.stringContaining('unavailable after 3 attempts'),
    });
    target.answer = () => {};
    expect(await submit()).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 4 } });
    expect(idsCalled(target)).toEqual([1, 2, 3, 3, 3, 4, 3, 4]);
  });

  test('a gRPC server that goes away', async () => {
    using target = await startTarget({ before: ({ id }) => id === 3 && target.stop() });
    const submit = server.job(4, { grpc: target.grpc, maxFailures: 4, retry: { maxOutageWait: milliseconds(200) } });

    expect(await submit()).toMatchObject({ result: 'FAILED', rows: { succeeded: 2, rejected: 0 } });
    using restarted = await startTarget({ port: target.port });
    expect(await submit()).toMatchObject({ result: 'COMPLETED' });
    expect(idsCalled(restarted)).toEqual([3, 4]);
  });

  test('ten timeouts with no success between them', async () => {
    using target = await startHttpTarget({ answer: ({ id }) => ({ status: id === 10 ? 200 : 504 }) });
    const submit = server.job(30, { http: target.http, idempotent: false, maxFailures: 30 });

    expect(await submit()).toMatchObject({
      result: 'FAILED',
      rows: { succeeded: 1, rejected: 9 },
      message: expect.stringContaining('10 calls in a row timed out'),
    });
    expect(target.calls).toHaveLength(20);
    target.answer = () => {};
    expect(await submit()).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 21, rejected: 9 } });
  });

  test('ten timeouts that are spread over partitions', async () => {
    using target = await startHttpTarget({ answer: () => ({ status: 504 }) });
    const job = { http: target.http, idempotent: false, maxFailures: 400, partition: { fixedCount: 8 } };
    expect(await server.run(400, { ...job, rateLimit: 100 })).toMatchObject({
      result: 'FAILED',
      rows: { rejected: 0 },
    });
  });
});
