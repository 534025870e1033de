import { shareHandlerServer } from './handling';

const server = shareHandlerServer({ ROWCALL_SECRET_KEY: 'sesame-1234' });

test('a handler gets typed rows and its context, and what it returns is the reply', async () => {
  const job = server.job(
    0,
    `export default async (row, { line, attempt, parameters, variables, secret, log }) => {
      log('key', secret('KEY'));
      if (row.id === 2) return;
      return { row, line, attempt, ...parameters, ...variables, key: secret('KEY'), big: 2n ** 64n, at: new Date(0), tags: new Set(['a']) };
    }`,
    {
      input: { text: 'id;price;error\n1;1,5;none\n2;;x', types: { id: 'INTEGER', price: 'REAL' } },
      parameters: { shop: 'no. {n}' },
      variables: { n: { type: 'INTEGER', value: '7' } },
    },
  );

  const run = await job.run();

  const [first, second] = await server.rows(run);
  expect(first).toMatchObject({
    id: '1',
    row: { id: 1, price: 1.5, error: 'none' },
    line: 2,
    attempt: 1,
    shop: 'no. 7',
    n: 7,
    key: '***',
    big: 2n ** 64n,
    at: '1970-01-01T00:00:00.000Z',
    tags: ['a'],
  });
  expect(second.line ?? null).toBeNull();
  expect(run.report.log).toMatchObject([2, 3].map((line) => ({ line, text: 'key ***' })));
});

test('a row that is returned whole gives no two columns one name, though it has been through that before', async () => {
  const input = { text: 'id,reply.id\n1,2' };
  const run = await server.job(0, 'export default (row) => row;', { input }).run();

  expect(await server.rows(run)).toEqual([
    { id: '1', 'reply.id': '2', 'reply.reply.id': '1', 'reply.reply.reply.id': '2' },
  ]);
});

test('setup and teardown run once in each process, around its calls, and a dry run calls nothing', async () => {
  const job = server.job(
    12,
    `note('loaded');
    export const setup = async () => note('setup');
    export const teardown = async () => note('teardown');
    export default () => note('call');`,
    { partition: { fixedSize: 3 }, maxParallelPartitions: 1 },
  );

  expect(await job.run({ dryRun: true, runIdentifier: 'dry' })).toMatchObject({ state: 'COMPLETED' });
  expect(new Set(job.notes())).toEqual(new Set(['loaded']));

  await job.run();
  expect(job.notes().filter((it) => it !== 'loaded')).toEqual(['setup', ...Array(12).fill('call'), 'teardown']);
});

test.each(['setup', 'teardown'])('a %s that throws fails the run and rejects no row', async (hook) => {
  const job = server.job(2, `export default () => {};\nexport function ${hook}() { throw new Error('no pool'); }`, {
    maxFailures: 2,
  });

  expect(await job.run()).toMatchObject({
    state: 'FAILED',
    rows: { rejected: 0 },
    message: expect.stringMatching(`${hook} failed: no pool \\(.*mjs:3\\)`),
  });
});

test('with batch it takes and returns arrays, which are matched by position alone', async () => {
  const job = server.job(
    5,
    `export default (rows) => rows.map(({ id }, at) => id === '4' ? { error: 'gone' } : { index: rows.length - at - 1, of: id })`,
    { batch: { size: 3 }, maxFailures: 1 },
  );

  const run = await job.run();

  expect((await server.rows(run)).map(({ id, of }) => id + of)).toEqual(['11', '22', '33', '55']);
  expect(await server.rejects(run)).toMatchObject([{ id: '4', _code: 'ERROR_REPLY' }]);
});

test('a fixed handler goes on where the run stopped, and keys last through a corrected redrive', async () => {
  const handler = (bad) => `export default (row, ctx) => {
    note([row.id, ctx.idempotencyKey]);
    if (row.id === '2') ctx.reject('no such user');
    if (row.id === '4') return { ok: false };
    if (row.id === '${bad}') row.address.street;
  }`;
  const job = server.job(4, handler(3), { maxFailures: 1 });

  const failed = await job.run();
  expect(failed.message).toMatch(/Line 4 failed with HANDLER_ERROR: TypeError: .*street.* \(.*mjs:6\)/);
  job.write(handler(0));
  job.spec.maxFailures = 2;
  const run = await job.run();
  expect(await server.rejects(run)).toMatchObject([
    { id: '2', _code: 'REJECTED', _error: 'no such user' },
    { id: '4', _code: 'ERROR_REPLY' },
  ]);
  const redriven = await server.client.handle(run.id).redrive({
    corrections: [
      { id: '20', _line: 3 },
      { id: '40', _line: 5 },
    ],
  });

  expect(redriven.rows).toMatchObject({ succeeded: 4 });
  const calls = job.notes();
  expect(calls.map(([id]) => id)).toEqual(['1', '2', '3', '3', '4', '20', '40']);
  expect([3, 5, 6].map((at) => calls[at][1])).toEqual([2, 1, 4].map((at) => calls[at][1]));
});

test('further calls wait for the rate limit, and that wait is no part of the timeout', async () => {
  const job = server.job(
    4,
    `export default async (row, ctx) => {
      for (let call = 0; call < 4; call++) {
        if (call > 0) await ctx.permit();
        note(Date.now());
      }
      return { tokens: 2 };
    }`,
    { rateLimit: 10, concurrency: 4, timeout: { nanos: 5e8 }, cost: { of: 'tokens', max: 100 } },
  );

  expect(await job.run()).toMatchObject({ state: 'COMPLETED', report: { cost: { total: 8 } } });
  const times = job.notes();
  expect(times).toHaveLength(16);
  expect(times.at(-1) - times[0]).toBeGreaterThan(1000);
});
