import { range } from '../../support/range';
import { customers } from '../../support/target';
import { until } from '../../support/until';
import { HEADER, rows, watchFolder } from '../triggers/watching';
import { startHttpTarget } from './http-target';
import { idsCalled, milliseconds, shareServer } from './shared-server';

const server = shareServer();

const post = ({ http }) => ({ ...http, method: 'POST' });
const retry = { backoff: milliseconds(1), maxBackoff: milliseconds(2) };
/** Loses the first call for each row that `matches` picks. */
const losing = (matches) => (call) => (matches(call.id) && call.attempt === 1 ? call.hangUp() : undefined);
const becomes = (id, state) => until(state, async () => (await server.client.handle(id).describe()).state === state);

describe('rows in doubt that end a run', () => {
  test('are named, and sent again only when it is run again', async () => {
    using target = await startHttpTarget({ answer: losing((id) => id > 1 && id < 12) });
    const submit = server.job(13, { http: post(target), maxFailures: 20, retry });
    const failed = await submit();

    expect(failed).toMatchObject({ result: 'FAILED', outage: true, report: { rowsInDoubt: 10 } });
    expect(failed.message).toContain(
      `Lines ${range(3, 12).join(', ')} may have taken effect, and running it again sends`,
    );
    expect(await submit()).toMatchObject({ result: 'COMPLETED', report: { rowsInDoubt: 0 } });
  });

  test('turn a pause into a failure, so that no resume repeats them', async () => {
    let lose;
    using target = await startHttpTarget({ answer: ({ hangUp }) => new Promise(() => (lose = hangUp)) });
    const handle = await server.client.start({ input: { text: customers(3) }, http: post(target) });
    await until('a call is in flight', () => lose);
    const paused = server.client.pause({ id: handle.id });
    await becomes(handle.id, 'PAUSING');
    lose();
    await paused;

    expect(await handle.result()).toMatchObject({
      result: 'FAILED',
      message: expect.stringContaining('Line 2 may have'),
    });
    expect(idsCalled(target)).toEqual([1]);
  });

  test.each(['job', 'workflow'])(
    "are not sent again by a trigger's retry of a %s, even when the file grows",
    async (kind) => {
      using target = await startHttpTarget({ answer: losing((id) => id > 1 && id < 12) });
      const job = { http: post(target), maxFailures: 20, retry };
      const settings = kind === 'job' ? job : { nodes: [{ name: 'call', job }] };
      const inbox = await watchFolder({ client: server.client, work: server.files, target: {} }, kind, settings);
      inbox.write('log.csv', HEADER + rows(1, 12));
      const firing = await until('it has failed', async () =>
        (await inbox.firings()).find(({ state }) => state === 'FAILED'),
      );

      expect(firing.retryTime).toBeUndefined();
      inbox.append('log.csv', rows(13));
      // A file that arrives later is not dealt with sooner.
      inbox.write('other.csv', HEADER + rows(20));
      await inbox.completes(1);
      expect(idsCalled(target)).toEqual([...range(1, 11), 20]);

      await server.client.definitions.fire(`${kind}/0`);
      await inbox.completes(14);
    },
  );

  test("put the row that invoked their workflow in doubt, which is not retried as that workflow's outage", async () => {
    using target = await startHttpTarget({ answer: losing(() => true) });
    const job = { input: { text: customers(10) }, http: post(target), maxFailures: 10, retry };
    await server.client.definitions.apply({ name: 'pay', nodes: [{ name: 'call', job }] });
    const run = await server.run(0, { input: { text: 'region\nEU\n' }, workflow: { name: 'pay' }, maxFailures: 1 });

    expect(await server.rejects(run)).toMatchObject([{ _code: 'IN_DOUBT' }]);
    expect(idsCalled(target)).toEqual(range(1, 10));
  });
});

describe('rejects outside the budget', () => {
  test('stay outside it through a restart and a redrive, and the report names them', async () => {
    using target = await startHttpTarget({ answer: ({ id }) => ({ status: id >= 2 && id <= 6 ? 500 : 200 }) });
    const submit = server.job(8, { http: post(target), maxFailures: 4, maxRefusalsInARow: 5 });
    expect(await submit()).toMatchObject({ result: 'FAILED', outage: true, rows: { rejected: 5 } });

    const warnings = [expect.stringMatching(/^Lines 3, 4, 5, 6, 7 may have taken effect, and are rejected outside/)];
    const completed = { result: 'COMPLETED', rows: { succeeded: 3, rejected: 5 }, report: { warnings } };
    const run = await submit({ maxFailures: 0, maxRefusalsInARow: 50 });
    expect(run).toMatchObject(completed);
    expect(await server.client.handle(run.id).redrive()).toMatchObject(completed);
  });

  test('do not complete a run in which nothing has succeeded', async () => {
    using target = await startHttpTarget({ answer: () => ({ status: 500 }) });
    const submit = server.job(10, { http: post(target), maxFailures: 10, output: { file: 'none.csv' } });
    await submit();

    expect(await submit()).toMatchObject({ result: 'FAILED', message: expect.stringMatching(/^No row has succeeded/) });
    expect(server.files.has('none.csv')).toBe(false);
    expect(idsCalled(target)).toEqual(range(1, 10));
  });
});

describe('atMostOnce', () => {
  test.each([
    [{ idempotent: true }, /idempotent lets a call be repeated/],
    [{ retry: { on: ['429', '504'] } }, /ends with 504 may have taken effect/],
    [{ http: undefined }, /needs grpc or http/],
  ])('refuses %j', async (settings, message) => {
    const job = { http: { url: 'http://127.0.0.1:1/{id}' }, atMostOnce: true, ...settings };
    await expect(server.run(1, job)).rejects.toThrow(message);
  });

  test.each([
    ['the same job', {}],
    ['a changed job', { mapping: { shop: 'name' } }],
    ['an edited input', { input: { text: customers(3).replace(/^1,/m, '9,New,1\n1,') } }],
  ])('leaves a lost call beyond the budget to a redrive, with %s', async (_, changes) => {
    using target = await startHttpTarget({ answer: losing((id) => id === 1) });
    const submit = server.job(3, { http: post(target), atMostOnce: true, retry: { on: ['UNAVAILABLE'] } });
    expect(await submit()).toMatchObject({ result: 'FAILED', rows: { rejected: 1 } });

    const run = await submit(changes);
    expect(run).toMatchObject({ result: 'COMPLETED' });
    expect(await server.rejects(run)).toMatchObject([{ id: '1', _code: 'IN_DOUBT' }]);
    expect(idsCalled(target).filter((id) => id === 1)).toEqual([1]);
    expect(await server.client.handle(run.id).redrive()).toMatchObject({ rows: { rejected: 0 } });
  });

  test('rejects the rows that an outage leaves in doubt', async () => {
    using target = await startHttpTarget({ answer: losing((id) => id > 1 && id < 12) });
    const submit = server.job(13, { http: post(target), atMostOnce: true, maxFailures: 10, retry });
    await submit();

    expect(await submit()).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 3, rejected: 10 } });
    expect(idsCalled(target)).toEqual(range(1, 13));
  });
});

test.each(['job', 'workflow'])('a %s says why it waits and until when, for as long as it does', async (kind) => {
  let release;
  using target = await startHttpTarget({
    answer({ id, attempt }) {
      if (id === 1 && attempt === 1) return { status: 429, headers: { 'retry-after': '1' }, body: 'Quota spent' };
      return id === 2 ? new Promise((resolve) => (release = resolve)) : undefined;
    },
  });
  const job = { input: { text: customers(2) }, http: target.http };
  const handle = await server.client.start(kind === 'job' ? job : { nodes: [{ name: 'call', job }] });
  const { wait, nodes } = await until('it waits', async () => {
    const run = await handle.describe();
    return run.wait && run;
  });

  expect(wait.reason).toMatch(kind === 'job' ? /Quota spent/ : /^Node call: .*Quota spent/);
  expect(nodes.map((node) => node.wait.until)).toEqual(kind === 'job' ? [] : [wait.until]);
  await until('it goes on', async () => release && !(await handle.describe()).wait);
  release();
  expect(await handle.result()).toMatchObject({ result: 'COMPLETED' });
});
