import { startRowcall } from 'rowcall/testing';
import { Status } from '#sdk';
import { collect } from '../../support/collect';
import { holdCalls } from '../../support/hold';
import { onBothStores, storeOptions } from '../../support/stores';
import { customers, startTarget } from '../../support/target';
import { until } from '../../support/until';
import { Workspace } from '../../support/workspace';

const input = { text: customers(1) };
const open = { open: { name: 'in.csv' } };
const chunk = { chunk: Buffer.from('id\n1\n') };

async function* streamOf(...messages) {
  yield* messages;
}

onBothStores((newStore) => {
  let work, rowcall;

  beforeAll(async () => {
    work = new Workspace();
    work.write('files/in.csv', customers(1));
    work.write('private.csv', customers(1));
    rowcall = await startRowcall({ files: work.path('files'), ...storeOptions(await newStore()) });
  });
  afterAll(async () => {
    await rowcall.close();
    await work.close();
  });

  test('pages list runs newest first, and are not shifted by new ones', async () => {
    const run = async () => (await rowcall.run({ name: 'paged', input })).id;
    const page = (pageToken) => rowcall.scheduler.listRuns({ name: 'paged', pageSize: 2, pageToken });
    const idsOf = (runs) => runs.map(({ id }) => id);
    const [a, b, c] = [await run(), await run(), await run()];

    const first = await page('');
    const d = await run();
    const second = await page(first.nextPageToken);

    expect([idsOf(first.runs), idsOf(second.runs), second.nextPageToken]).toEqual([[c, b], [a], '']);
    expect(idsOf(await collect(rowcall.runs({ name: 'paged', pageSize: 3 })))).toEqual([d, c, b, a]);
    expect(await collect(rowcall.runs({ name: 'paged', state: 'FAILED' }))).toEqual([]);
  });

  test('cancelling RunJob stops its run', async () => {
    using target = await startTarget();
    using held = holdCalls(target);
    const abort = new AbortController();
    const job = { name: 'hung up', input: { text: customers(100) }, grpc: target.grpc, commitInterval: 1 };
    const call = rowcall.scheduler.runJob({ job }, { signal: abort.signal });

    await held.reached(1);
    const [{ id }] = await collect(rowcall.runs({ name: job.name }));
    abort.abort();
    await expect(call).rejects.toMatchObject({ name: 'AbortError' });
    await until('the run is stopping', async () => (await rowcall.handle(id).describe()).state === 'STOPPING');
    held.release();

    expect(await rowcall.handle(id).result()).toMatchObject({
      result: 'STOPPED',
      stopCause: 'LOST_CALLER',
      message: 'Its caller went away.',
    });
  });

  test('cancelling a run that has ended changes nothing', async () => {
    const run = await rowcall.run({ input });

    expect(await rowcall.handle(run.id).cancel()).toEqual(run);
  });

  test.each([
    ['NOT_FOUND', 'GetRun of no run', () => rowcall.scheduler.getRun({ id: 'nope' })],
    ['NOT_FOUND', 'CancelRuns of no run', () => rowcall.scheduler.cancelRuns({ runs: { id: 'nope' } })],
    ['NOT_FOUND', 'WatchRun of no run', () => collect(rowcall.scheduler.watchRun({ id: 'nope' }))],
    ['NOT_FOUND', 'ReadRows of no dataset', () => collect(rowcall.datasets.readRows({ dataset: 'nope' }))],
    ['INVALID_ARGUMENT', 'a made-up page token', () => rowcall.scheduler.listRuns({ pageToken: 'nope' })],
    ['INVALID_ARGUMENT', 'RunJob with no job', () => rowcall.scheduler.runJob({})],
    ['INVALID_ARGUMENT', 'an input outside --files', () => rowcall.run({ input: { file: '../private.csv' } })],
    ['INVALID_ARGUMENT', 'an output outside --files', () => rowcall.run({ input, output: { file: '../out.csv' } })],
    ['INVALID_ARGUMENT', 'an upload with no opening', () => rowcall.datasets.upload(streamOf(chunk))],
    ['DATA_LOSS', 'an upload with no closing', () => rowcall.datasets.upload(streamOf(open, chunk))],
    ['DATA_LOSS', 'a short upload', () => rowcall.datasets.upload(streamOf(open, chunk, { close: { size: 99 } }))],
  ])('%s answers %s', async (code, _, call) => {
    await expect(call()).rejects.toMatchObject({ code: Status[code] });
  });
});
