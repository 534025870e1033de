import { startRowcall } from 'rowcall/testing';
import { holdCalls } from '../../support/hold';
import { range } from '../../support/range';
import { onBothStores, storeOptions } from '../../support/stores';
import { customers, scoredCustomers, startTarget } from '../../support/target';
import { until } from '../../support/until';
import { Workspace } from '../../support/workspace';
import { calledIds } from '../scoring';

onBothStores((newStore) => {
  let work, rowcall, target;

  beforeAll(async () => {
    work = new Workspace();
    rowcall = await startRowcall({ files: work.folder, ...storeOptions(await newStore()) });
  });
  beforeEach(async () => (target = await startTarget()));
  afterEach(() => target.stop());
  afterAll(async () => {
    await rowcall.close();
    await work.close();
  });

  function job(rows, settings = {}) {
    work.write('out.csv', 'stale');
    return { input: { text: customers(rows) }, grpc: target.grpc, output: { file: 'out.csv' }, ...settings };
  }

  test.each([
    [{ sequential: {} }, 1],
    [{ fixedSize: 32 }, 4],
    [{ fixedSize: 500 }, 1],
    [{ fixedCount: 7 }, 7],
  ])('partition %j writes the same bytes, and calls each row once', async (partition, partitions) => {
    const run = await rowcall.run(job(100, { partition, concurrency: 4, commitInterval: 10 }));

    expect(run).toMatchObject({ result: 'COMPLETED', partitions, rows: { total: 100, succeeded: 100, rejected: 0 } });
    expect(work.read('out.csv')).toBe(scoredCustomers(100));
    expect(calledIds(target)).toEqual(range(1, 100));
    expect(new Set(target.calls.map(({ key }) => key)).size).toBe(100);
  });

  test('by default, rows are called one at a time in file order', async () => {
    target.before = () => new Promise(setImmediate);

    await rowcall.run(job(50));

    expect(target.calls.map(({ id }) => id)).toEqual(range(1, 50));
    expect(target.mostInFlight).toBe(1);
  });

  test('partitions run side by side, up to maxParallelPartitions', async () => {
    using held = holdCalls(target);
    const running = rowcall.run(job(60, { partition: { fixedCount: 6 }, maxParallelPartitions: 3, concurrency: 2 }));

    await held.reached(6);
    const partitionsAtWork = new Set(held.calls.map(({ id }) => Math.ceil(id / 10)));
    held.release();

    expect((await running).result).toBe('COMPLETED');
    expect(partitionsAtWork.size).toBe(3);
    expect(target.mostInFlight).toBe(6);
  });

  test('a slow row holds up no other, and keeps its place in the output', async () => {
    using held = holdCalls(target, ({ id }) => id === 2);
    const handle = await rowcall.start(job(60, { concurrency: 4, commitInterval: 10 }));

    await until('the other rows are committed', async () => (await handle.describe()).rows.succeeded === 59);
    expect(work.read('out.csv')).toBe('stale');
    held.release();

    await handle.result();
    expect(work.read('out.csv')).toBe(scoredCustomers(60));
  });

  test('there are never more partitions than rows', async () => {
    expect(await rowcall.run(job(3, { partition: { fixedCount: 8 } }))).toMatchObject({ partitions: 3 });
    expect(work.read('out.csv')).toBe(scoredCustomers(3));
  });

  test('zero rows complete with a header and no call', async () => {
    const run = await rowcall.run(job(0, { partition: { fixedCount: 4 } }));

    expect(run).toMatchObject({ result: 'COMPLETED', partitions: 0, rows: { total: 0 } });
    expect(work.read('out.csv')).toBe(scoredCustomers(0));
    expect(target.calls).toEqual([]);
  });
});
