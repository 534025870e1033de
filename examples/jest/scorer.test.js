// An integration test of your own job against your own service. Run it with `npx jest examples/jest`.
const { startRowcall } = require('rowcall/testing');
const scorer = require('../scorer/server');

let rowcall, service, job;

beforeAll(async () => {
  [rowcall, service] = await Promise.all([startRowcall(), scorer.start()]);
  job = {
    grpc: { address: `127.0.0.1:${service.port}`, method: 'shop.v1.Scorer/Score' },
    output: { fields: ['id', 'score', 'tier'] },
  };
}, 60_000);

afterAll(async () => {
  await rowcall.close();
  await service.stop();
});

test('a member who spends a lot is gold', async () => {
  const run = await rowcall.run(job, { input: [{ id: 1, amount: 9000, member: true }] });

  const rows = [];
  for await (const row of rowcall.handle(run.id).rows()) rows.push(row);
  expect(rows).toEqual([{ id: 1, score: 90, tier: 'gold' }]);
}, 60_000);

test('a negative amount fails the run', async () => {
  const run = await rowcall.run(job, { input: [{ id: 1, amount: -5 }] });

  expect(run.result).toBe('FAILED');
  expect(run.message).toContain('amount must not be negative');
}, 60_000);
