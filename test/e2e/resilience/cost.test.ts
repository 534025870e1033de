import { onBothStores, storeOptions } from '../../support/stores';
import { Workspace } from '../../support/workspace';
import { startHttpTarget } from './http-target';
import { idsCalled, shareServer } from './shared-server';

const server = shareServer();
const of = 'usage.tokens';
const costing = (tokens, rest) => ({ body: { usage: { tokens }, ...rest } });

onBothStores((newStore) => {
  const store = shareServer(async () => storeOptions(await newStore()));

  test('a limit holds across partitions and restarts, and no row is called twice', async () => {
    using target = await startHttpTarget({ answer: () => costing(10) });
    const submit = store.job(200, { http: target.http, partition: { fixedCount: 3 }, concurrency: 2 });

    const stopped = await submit({ cost: { of, max: 500 } });
    const calls = target.calls.length;
    expect(stopped).toMatchObject({
      result: 'STOPPED',
      rows: { succeeded: calls },
      report: { cost: { total: calls * 10 } },
    });
    expect(calls).toBeGreaterThanOrEqual(50);
    expect(calls).toBeLessThan(50 + 3 * 2);

    expect(await submit({ cost: { of, max: 500 } })).toMatchObject({ result: 'STOPPED', rows: { succeeded: calls } });
    expect(await submit({ cost: { of, max: 2000 } })).toMatchObject({
      result: 'COMPLETED',
      report: { cost: { total: 2000 } },
    });
    expect(target.calls).toHaveLength(200);
  });
});

test('rejected, refused and retried replies count, and so does a redrive', async () => {
  const first = [costing(0.1, { ok: false }), { status: 422, ...costing('0.1') }, costing(0.1, { busy: true })];
  using target = await startHttpTarget({ answer: ({ id, attempt }) => (attempt === 1 ? first[id - 1] : costing(0.1)) });
  const run = await server.run(3, {
    http: target.http,
    cost: { of },
    reply: { retryIf: 'reply.busy' },
    maxFailures: 2,
  });
  expect(run).toMatchObject({ rows: { rejected: 2 }, report: { cost: { of, total: 0.4 } } });

  expect(await server.client.handle(run.id).redrive()).toMatchObject({ report: { cost: { total: 0.6 } } });
});

test.each([{ max: 100 }, {}])('with %j, a first success without the number ends the run and is kept', async (limit) => {
  using target = await startHttpTarget({ answer: ({ id }) => (id === 1 ? { body: { error: 'No' } } : costing(1)) });
  const submit = server.job(4, { http: target.http, maxFailures: 1 });

  expect(await submit({ cost: { of: 'usage.tokns', ...limit } })).toMatchObject({
    result: 'FAILED',
    rows: { succeeded: 1, rejected: 1 },
    message: expect.stringMatching(/no number at usage\.tokns.*cost\.of/),
  });
  expect(await submit({ cost: { of, ...limit } })).toMatchObject({
    result: 'COMPLETED',
    report: { cost: { total: 2 } },
  });
  expect(idsCalled(target)).toEqual([1, 2, 3, 4]);
});

test('a later reply without the number gets a warning, and an accepted error none', async () => {
  const replies = [{ status: 404 }, { headers: { 'x-cost': '3' } }, {}];
  using target = await startHttpTarget({ answer: ({ id }) => replies[id - 1] });
  const run = await server.run(3, { http: target.http, accept: ['404'], cost: { of: '_headers.x-cost', max: 9 } });

  expect(run).toMatchObject({ result: 'COMPLETED', report: { cost: { total: 3 } } });
  expect(run.report.warnings).toEqual([
    'Some replies had no number at _headers.x-cost, and added nothing to the cost.',
  ]);
});

test.each([
  [{ usage: { tokens: 5 }, results: [{}, {}] }, 10],
  [{ results: [{ usage: { tokens: 1 } }, { usage: { tokens: 2 } }] }, 6],
])('a batch costs what its reply says, or else its results', async (body, total) => {
  using target = await startHttpTarget({ answer: () => ({ body }) });
  const run = await server.run(4, {
    http: { url: target.origin },
    batch: { size: 2, results: 'results' },
    cost: { of },
  });

  expect(run.report.cost.total).toBe(total);
});

test('a rate limit spaces the calls of all partitions by their cost', async () => {
  using target = await startHttpTarget({ answer: () => costing(100) });
  const job = { http: target.http, partition: { fixedCount: 2 }, concurrency: 8, cost: { of, rateLimit: 2000 } };
  const began = performance.now();

  expect(await server.run(21, job)).toMatchObject({ result: 'COMPLETED', report: { cost: { total: 2100 } } });
  // A slow machine can only make a call later than its turn.
  for (const [before, { at }] of target.calls.entries()) expect(at - began).toBeGreaterThan(before * 50 - 20);
});

test.each([
  [{ cost: { max: 5 } }, /cost\.of/],
  [{ cost: { of, max: -1 } }, /cost\.max/],
  [{ cost: { of }, http: undefined }, /cost .* needs grpc or http/],
  [{ reply: { rejectIf: 'reply.failed' }, http: undefined }, /reply .* needs grpc or http/],
])('%j is refused', async (job, message) => {
  await expect(server.run(1, { http: { url: 'http://127.0.0.1:1/{id}' }, ...job })).rejects.toThrow(message);
});

test('the command shows the cost in its summary and in show, and goes on with --max-cost', async () => {
  using target = await startHttpTarget({ answer: () => costing(600) });
  await using work = new Workspace();
  work.write('job.json', { input: { text: 'id\n1\n2\n3\n' }, http: target.http, cost: { of, max: 1000 } });

  const { stderr, json } = await work.rowcall('run', 'job.json', '--json');

  expect(stderr).toMatch(/STOPPED.*2 of 3 rows.*\n {2}Cost: 1,200 of 1,000 usage\.tokens\.\n.*Raise cost\.max/);
  expect(stderr).toContain('run the same command again, with a higher --max-cost.');
  expect(json.report.cost).toMatchObject({ total: 1200, max: 1000 });
  expect((await work.rowcall('show', json.id)).stdout).toContain('Cost: 1,200 of 1,000 usage.tokens.');

  const raised = await work.rowcall('run', 'job.json', '--max-cost', '2000', '--json');
  expect(raised.json).toMatchObject({ id: json.id, result: 'COMPLETED', report: { cost: { total: 1800, max: 2000 } } });
});

test('a redrive that the limit stops names --max-cost, and with it calls the corrected rows', async () => {
  using target = await startHttpTarget({ answer: ({ id }) => costing(600, { ok: id !== 2 }) });
  await using work = new Workspace();
  const job = { input: { text: 'id\n1\n2\n' }, http: target.http, cost: { of, max: 1000 }, maxFailures: 1 };
  work.write('job.json', job);
  work.write('fixed.csv', 'id,_line\n3,3\n');
  const { id } = (await work.rowcall('run', 'job.json', '--json')).json;

  const stopped = await work.rowcall('redrive', id, 'fixed.csv');
  expect(stopped.stderr).toContain('redrive it again, with a higher --max-cost and no corrections');

  const { json } = await work.rowcall('redrive', id, '--max-cost', '2500.5', '--json');
  expect(json).toMatchObject({ result: 'COMPLETED', report: { cost: { total: 1800, max: 2500.5 } } });
  expect(idsCalled(target)).toEqual([1, 2, 3]);
});

test('with atMostOnce, the rows that a limit holds back are not in doubt', async () => {
  using target = await startHttpTarget({ answer: () => costing(1) });
  const submit = server.job(20, { http: { ...target.http, method: 'POST' }, atMostOnce: true, concurrency: 3 });

  expect(await submit({ cost: { of, max: 5 } })).toMatchObject({ result: 'STOPPED', rows: { rejected: 0 } });
  expect(await submit({ cost: { of, max: 50 } })).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 20 } });
  expect(target.calls).toHaveLength(20);
});
