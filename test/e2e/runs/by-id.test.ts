import { startRowcall } from 'rowcall/testing';
import { onBothStores, storeOptions } from '../../support/stores';
import { customers, startTarget } from '../../support/target';

onBothStores((newStore) => {
  let rowcall;

  beforeAll(async () => {
    rowcall = await startRowcall(storeOptions(await newStore()));
  });
  afterAll(() => rowcall.close());

  const submit = async (job, options) => (await rowcall.scheduler.runJob({ job, options })).run;

  test('a submission goes on with the run that it names, and never makes another', async () => {
    using target = await startTarget();
    const job = { name: 'named', input: { text: customers(3) }, grpc: target.grpc, variables: { day: { value: '1' } } };
    const { id } = await submit(job, { limit: 2 });
    await submit(job, { limit: 1 });
    const options = { continueRun: id };

    await expect(submit({ ...job, variables: {} }, options)).rejects.toThrow('has other variables');
    await expect(submit(job, { ...options, fresh: true })).rejects.toThrow('cannot go with fresh');
    expect(await submit({ ...job, name: 'other' }, options)).toMatchObject({ id, name: 'named', result: 'COMPLETED' });
    expect(await submit(job, options)).toMatchObject({ id, result: 'ALREADY_COMPLETE' });
    expect(target.calls.map((call) => call.id)).toEqual([1, 2, 1, 3]);
  });

  test('runs are listed by a name or a label in any case, if asked', async () => {
    const { id } = await submit({ name: 'Ländler', input: { text: customers(1) } }, { correlationId: 'Close-12' });
    const listed = async (filter) => (await rowcall.scheduler.listRuns(filter)).runs.map((run) => run.id);

    expect(await listed({ name: 'läNDLER', correlationId: 'CLOSE-12', ignoreCase: true })).toEqual([id]);
    expect(await listed({ name: 'ländler' })).toEqual([]);
    expect(await listed({ name: 'Länd\0', ignoreCase: true })).toEqual([]);
  });
});
