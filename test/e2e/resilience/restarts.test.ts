import { customers, scoredCustomers, startTarget } from '../../support/target';
import { idsCalled, shareServer } from './shared-server';

const server = shareServer();

const broken = customers(6).replace('Ltd",3', 'Ltd",three');
const withText = (text) => ({ input: { text } });

/** A run that has failed at line 5, after three successes. */
async function failedRun(target, job) {
  const submit = server.job(0, { ...withText(broken), grpc: target.grpc, output: { file: 'out.csv' }, ...job });
  expect(await submit()).toMatchObject({
    result: 'FAILED',
    rows: { succeeded: 3 },
    message: expect.stringMatching(/^Line 5 failed with BAD_VALUE: .*"three"/),
  });
  return submit;
}

describe('an edited input', () => {
  test('goes on when only rows that have not succeeded are changed or added', async () => {
    using target = await startTarget();
    const submit = await failedRun(target);

    expect(await submit(withText(customers(8)))).toMatchObject({ result: 'COMPLETED', rows: { total: 8 } });
    expect(idsCalled(target)).toEqual([1, 2, 3, 4, 5, 6, 7, 8]);
    expect(server.files.read('out.csv')).toBe(scoredCustomers(8));
  });

  test('goes on when the bad row is removed', async () => {
    using target = await startTarget();
    const submit = await failedRun(target);

    expect(await submit(withText(broken.replace(/^4,.*\n/m, '')))).toMatchObject({ result: 'COMPLETED' });
    expect(idsCalled(target)).toEqual([1, 2, 3, 5, 6]);
  });

  test.each([
    ['changed', customers(6).replace('Shop 2', 'Shop two')],
    ['moved', customers(6).replace(/^2,/m, '9,New,1\n2,')],
  ])('is refused when a row that succeeded has %s, and that can be undone', async (_, text) => {
    using target = await startTarget();
    const submit = await failedRun(target);

    const message = expect.stringMatching(/line 3 .*--fresh/);
    expect(await submit(withText(text))).toMatchObject({ result: 'RESTART_FAILED', message });
    expect(await submit(withText(customers(6)))).toMatchObject({ result: 'COMPLETED' });
    expect(idsCalled(target)).toEqual([1, 2, 3, 4, 5, 6]);
  });

  test('starts over with new keys when fresh', async () => {
    using target = await startTarget();
    const submit = await failedRun(target);

    await submit(withText(customers(2)), { fresh: true });
    expect(idsCalled(target)).toEqual([1, 2, 3, 1, 2]);
    expect(new Set(target.calls.map(({ key }) => key)).size).toBe(5);
  });

  test('must keep its row count when it is partitioned', async () => {
    using target = await startTarget();
    const submit = await failedRun(target, { partition: { fixedCount: 2 }, maxParallelPartitions: 1 });

    const message = expect.stringMatching(/had 6 rows and now has 7.*--fresh/);
    expect(await submit(withText(customers(7)))).toMatchObject({ result: 'RESTART_FAILED', message });
    expect(await submit(withText(customers(6)))).toMatchObject({ result: 'COMPLETED', partitions: 2 });
  });

  test('gives a rejected row another chance only if that row was edited', async () => {
    using target = await startTarget();
    const text = broken.replace('Ltd",1', 'Ltd",one');
    const submit = server.job(0, { ...withText(text), grpc: target.grpc, maxFailures: 2 });
    expect(await submit({}, { limit: 5 })).toMatchObject({ result: 'STOPPED', rows: { rejected: 2 } });

    const run = await submit(withText(broken));
    expect(await server.rejects(run)).toMatchObject([{ id: '4', _line: 5 }]);
    expect(idsCalled(target)).toEqual([1, 3, 5, 2, 6]);
  });
});

test('changed output fields are refused, or accepted with the new ones empty for earlier rows', async () => {
  using target = await startTarget();
  const submit = await failedRun(target, { output: { fields: ['id', 'score'] } });
  const changes = { ...withText(customers(4)), output: { file: 'out.csv', fields: ['tier', 'id'] } };

  expect(await submit(changes)).toMatchObject({
    result: 'RESTART_FAILED',
    message: expect.stringMatching(/output\.fields was \["id","score"\] and is now \["tier","id"\].*--continue/),
  });
  expect(await submit(changes, { acceptChanges: true })).toMatchObject({ result: 'COMPLETED' });
  expect(server.files.read('out.csv')).toBe('tier,id\n,1\n,2\n,3\nplain,4\n');
  expect(idsCalled(target)).toEqual([1, 2, 3, 4]);
});
