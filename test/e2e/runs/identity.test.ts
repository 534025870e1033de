import { status } from '@grpc/grpc-js';
import { randomUUID } from 'node:crypto';
import { startRowcall } from 'rowcall/testing';
import { collect } from '../../support/collect';
import { holdCalls } from '../../support/hold';
import { range } from '../../support/range';
import { onBothStores, storeOptions } from '../../support/stores';
import { customers, startTarget } from '../../support/target';
import { calledIds } from '../scoring';

onBothStores((newStore) => {
  let rowcall, target, job;
  const monday = { runIdentifier: 'monday' };

  beforeAll(async () => {
    rowcall = await startRowcall(storeOptions(await newStore()));
  });
  beforeEach(async () => {
    target = await startTarget();
    job = { name: randomUUID(), input: { text: customers(6) }, grpc: target.grpc };
  });
  afterEach(() => target.stop());
  afterAll(() => rowcall.close());

  /** Leaves a run that has three rows done, a target that now accepts every row, and an empty log of calls. */
  async function failAtRowFour(options) {
    target.before = ({ id }) => id === 4 && Promise.reject({ code: status.INVALID_ARGUMENT, details: 'not today' });
    const run = await rowcall.run(job, options);
    expect(run).toMatchObject({ result: 'FAILED', rows: { succeeded: 3 } });
    Object.assign(target, { before: () => {}, calls: [] });
    return run;
  }

  test('with no identifier, each submission is a new run with new keys', async () => {
    const [first, second] = [await rowcall.run(job), await rowcall.run(job)];

    expect(second.id).not.toBe(first.id);
    expect(new Set(target.calls.map(({ key }) => key)).size).toBe(12);
  });

  test('an identifier completes once, unless fresh is set', async () => {
    const { id } = await rowcall.run(job, monday);

    expect(await rowcall.run(job, monday)).toMatchObject({ id, result: 'ALREADY_COMPLETE' });
    expect(target.calls).toHaveLength(6);

    const fresh = await rowcall.run(job, { ...monday, fresh: true });
    expect(fresh.id).not.toBe(id);
    expect(target.calls).toHaveLength(12);
  });

  test('an identifier finds its run, unless it fits several', async () => {
    const runIdentifier = `May ${job.name}`;
    const idOf = async (name) => (await rowcall.handle(name).describe()).id;
    await rowcall.run(job, { runIdentifier });
    const { id } = await rowcall.run(job, { runIdentifier, fresh: true });
    await rowcall.run(job, { runIdentifier, dryRun: true });
    expect(await idOf(runIdentifier)).toBe(id);

    await rowcall.run({ ...job, name: 'other' }, { runIdentifier });
    await expect(idOf(runIdentifier)).rejects.toThrow(`${id} of ${job.name}`);
    await rowcall.run(job, { runIdentifier: id.slice(0, 12) });
    await expect(idOf(id.slice(0, 12))).rejects.toThrow('Several runs fit');
  });

  test('the name, the parameters and the variables each tell runs of one identifier apart', async () => {
    const changes = [{}, { name: 'other' }, { parameters: { region: 'EU' } }, { variables: { day: { value: '2' } } }];

    for (const change of changes) expect((await rowcall.run({ ...job, ...change }, monday)).result).toBe('COMPLETED');
  });

  test('of submissions that race, one starts the run and the others find it running', async () => {
    using held = holdCalls(target);

    const handles = await Promise.all(range(1, 3).map(() => rowcall.start(job, monday)));
    held.release();
    await rowcall.handle(handles[0].id).result();

    const results = handles.map(({ started }) => started.result);
    expect(results.filter((result) => result === 'ALREADY_RUNNING')).toHaveLength(2);
    expect(calledIds(target)).toEqual(range(1, 6));
  });

  test('a repeated request id starts nothing', async () => {
    const options = { requestId: randomUUID() };
    const { id } = await rowcall.run(job, options);

    expect(await rowcall.run(job, options)).toMatchObject({ id, result: 'COMPLETED' });
    expect(target.calls).toHaveLength(6);
  });

  test('a failed run goes on with its stored plan, though concurrency and partitioning have changed', async () => {
    const { id } = await failAtRowFour(monday);

    const run = await rowcall.run({ ...job, concurrency: 3, partition: { fixedCount: 3 } }, monday);

    expect(run).toMatchObject({ id, result: 'COMPLETED', tries: 2, partitions: 1 });
    expect(calledIds(target)).toEqual([4, 5, 6]);
  });

  test('continueLatest takes up an unfinished run, and not a completed one', async () => {
    const { id } = await failAtRowFour({ continueLatest: true });

    expect(await rowcall.run(job, { continueLatest: true })).toMatchObject({ id, result: 'COMPLETED' });
    expect(await rowcall.run(job, { continueLatest: true })).toMatchObject({ result: 'COMPLETED', tries: 1 });
    expect(await collect(rowcall.runs({ name: job.name }))).toHaveLength(2);
  });

  test('a run does not go on at another address until the change is accepted', async () => {
    const { id } = await failAtRowFour(monday);
    using other = await startTarget();
    const moved = { ...job, grpc: other.grpc };

    const refused = await rowcall.run(moved, monday);
    expect(refused).toMatchObject({ id, result: 'RESTART_FAILED' });
    expect(refused.message).toContain(`was "${target.grpc.address}" and is now "${other.grpc.address}"`);
    expect(other.calls).toEqual([]);

    expect(await rowcall.run(moved, { ...monday, acceptChanges: true })).toMatchObject({ id, result: 'COMPLETED' });
    expect(calledIds(other)).toEqual([4, 5, 6]);
  });
});
