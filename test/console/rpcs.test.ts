import { startRowcall } from 'rowcall/testing';
import { DiscoveryServiceDefinition, ProgressServiceDefinition, Status } from '#sdk';
import { holdCalls } from '../support/hold';
import { onBothStores, storeOptions } from '../support/stores';
import { customers, startTarget } from '../support/target';
import { until } from '../support/until';

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const refuse = (matches) => (call) => {
  if (matches(call.id)) throw { code: Status.NOT_FOUND, details: `no customer ${call.id}` };
};

onBothStores((newStore) => {
  let rowcall, progress;

  beforeAll(async () => {
    rowcall = await startRowcall(storeOptions(await newStore()));
    progress = rowcall.service(ProgressServiceDefinition);
  });
  afterAll(() => rowcall.close());

  const job = (target, rows, settings = {}) => ({ input: { text: customers(rows) }, grpc: target.grpc, ...settings });

  async function restart(id) {
    await rowcall.scheduler.restartRun({ id });
    return rowcall.handle(id).result();
  }

  test('partitions, rejects and the timeline account for every row', async () => {
    using target = await startTarget({ before: refuse((id) => id > 140) });
    const settings = { partition: { fixedSize: 80 }, concurrency: 8, maxFailures: 60 };
    const { execution } = await rowcall.run(job(target, 200, settings));

    expect(await progress.getPartitions({ execution })).toEqual({
      total: [80, 80, 40],
      succeeded: [80, 60, 0],
      rejected: [0, 20, 40],
      active: [],
    });
    const { groups } = await progress.getRejectGroups({ execution });
    expect(groups).toMatchObject([{ reason: { code: 'NOT_FOUND', rows: 60 }, firstRows: { length: 50 } }]);
    expect(JSON.parse(groups[0].firstRows[0].json)).toMatchObject({ id: '141', _line: 142 });
    const { steps } = (await progress.getTimeline({ execution })).timeline;
    expect(sum(steps.map(({ rows }) => rows))).toBeCloseTo(200);
    expect(sum(steps.map(({ calls }) => calls))).toBeCloseTo(200);
  });

  test('a partition that has a worker is active', async () => {
    using target = await startTarget();
    using held = holdCalls(target, ({ id }) => id === 6);
    const handle = await rowcall.start(job(target, 9, { partition: { fixedCount: 3 }, maxParallelPartitions: 1 }));
    await held.reached(1);
    const execution = await until('it has an execution', async () => (await handle.describe()).execution);

    expect((await progress.getPartitions({ execution })).active).toEqual([1]);
    held.release();
    await handle.result();
  });

  test('a restart goes past the limit, and leaves the rejects alone', async () => {
    using target = await startTarget({ before: refuse((id) => id === 2) });
    const { id, result } = await rowcall.run(job(target, 6, { maxFailures: 1 }), { limit: 3 });
    expect(result).toBe('STOPPED');

    expect(await restart(id)).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 5, rejected: 1 } });
    expect(target.calls.map((call) => call.id)).toEqual([1, 2, 3, 4, 5, 6]);
    expect((await rowcall.scheduler.restartRun({ id })).run.result).toBe('ALREADY_COMPLETE');
  });

  test('a workflow restarts from its stored graph, and its nodes not by themselves', async () => {
    using target = await startTarget({ before: refuse((id) => id === 2) });
    const nodes = [
      { name: 'read', job: { input: { text: customers(3) } } },
      { name: 'score', from: ['read'], job: { grpc: target.grpc } },
    ];
    const failed = await rowcall.run({ name: 'nightly', nodes });
    expect(failed.result).toBe('FAILED');
    await expect(restart(failed.nodes[1].run)).rejects.toThrow('Restart its workflow');
    target.before = () => {};

    expect(await restart(failed.id)).toMatchObject({ result: 'COMPLETED', tries: 2 });
    expect(target.calls.map((call) => call.id)).toEqual([1, 2, 2, 3]);
  });

  test('while a service is down, a restart fails again and its methods cannot be listed', async () => {
    const target = await startTarget();
    target.stop();
    const { id } = await rowcall.run(job(target, 1));
    const refused = { code: Status.FAILED_PRECONDITION };

    expect(await restart(id)).toMatchObject({ state: 'FAILED', tries: 2 });
    await expect(rowcall.service(DiscoveryServiceDefinition).listMethods(target)).rejects.toMatchObject(refused);
  });

  test('reflection lists the methods that a job could call', async () => {
    using target = await startTarget();

    expect((await rowcall.service(DiscoveryServiceDefinition).listMethods(target)).methods).toEqual([
      {
        name: 'test.v1.Target/Score',
        requestFields: ['id', 'name', 'amount', 'region'],
        replyFields: ['score', 'tier', 'flagged'],
      },
      { name: 'test.v1.Target/ScoreBatch', requestFields: ['items', 'tenant'], replyFields: ['results'] },
      expect.objectContaining({ name: 'test.v1.Target/Watch' }),
    ]);
  });
});
