import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { startRowcall } from 'rowcall/testing';
import { BatchProcessorError, connect, Status } from '#sdk';
import { collect } from '../../support/collect';
import { holdCalls } from '../../support/hold';
import { range } from '../../support/range';
import { customers, scoredCustomers, startTarget } from '../../support/target';
import { until } from '../../support/until';
import { Workspace } from '../../support/workspace';

let work, rowcall, target, job;

beforeAll(async () => {
  work = new Workspace();
  work.write('in.csv', customers(3));
  rowcall = await startRowcall({ files: work.folder, secrets: { TOKEN: 'open-sesame' } });
});
beforeEach(async () => {
  target = await startTarget();
  job = { input: { text: customers(3) }, grpc: target.grpc };
});
afterEach(() => target.stop());
afterAll(async () => {
  await rowcall.close();
  await work.close();
});

const outputOf = async ({ id }) => Buffer.concat(await collect(rowcall.handle(id).download('output'))).toString();
const objects = () => range(1, 3).map((id) => ({ id, name: `Shop ${id}, Ltd`, amount: id - 1 }));

describe('input', () => {
  test.each(['json', 'parquet'])('is uploaded and downloaded as %s, with every digit', async (ending) => {
    const rows = [{ id: 2n ** 63n - 1n, tags: ['a'], note: null }];
    const { id } = await rowcall.run({ name: 'to' }, { input: rows });
    const bytes = Buffer.concat(await collect(rowcall.handle(id).download('output', `rows.${ending}`)));
    work.write(`rows.${ending}`, bytes);

    const { layout } = await rowcall.upload(work.path(`rows.${ending}`));
    expect(layout.format).toBe(ending === 'json' ? 'JSON_ARRAY' : 'PARQUET');
    for (const input of [bytes, createReadStream(work.path(`rows.${ending}`), { highWaterMark: 7 })]) {
      const run = await rowcall.run({ name: 'from' }, { input });
      expect(await collect(rowcall.handle(run.id).rows())).toEqual(rows);
    }
  });

  test.each([
    ['a path', () => work.path('in.csv')],
    ['a stream', () => createReadStream(work.path('in.csv'), { highWaterMark: 7 })],
    ['a text stream', () => createReadStream(work.path('in.csv'), { highWaterMark: 7, encoding: 'utf8' })],
    ['bytes', () => Buffer.from(customers(3))],
    ['an array of objects', objects],
    [
      'an async iterable of objects',
      async function* () {
        yield* objects();
      },
    ],
  ])('comes from %s', async (_, source) => {
    expect(await outputOf(await rowcall.run(job, { input: source() }))).toBe(scoredCustomers(3));
  });

  test.each([
    ['an array', () => ['id', '1', '2']],
    ['a stream of objects', () => Readable.from(['id', '1', '2'])],
    ['readline', () => createInterface(createReadStream(work.path('in.csv')))[Symbol.asyncIterator]()],
  ])('is not the lines of %s', async (_, source) => {
    await expect(rowcall.run(job, { input: source() })).rejects.toThrow('Strings are not rows');
  });

  test('is uploaded once for several jobs', async () => {
    const { id } = await rowcall.upload(work.path('in.csv'));

    expect(await outputOf(await rowcall.run({ ...job, input: { dataset: id } }))).toBe(scoredCustomers(3));
    expect(await outputOf(await rowcall.run({ input: { dataset: id } }))).toBe(customers(3));
  });

  test('that breaks off starts no run', async () => {
    async function* brokenOff() {
      yield Buffer.from(customers(20_000));
      throw new Error('The disk is gone.');
    }

    await expect(rowcall.run({ ...job, name: 'broken' }, { input: brokenOff() })).rejects.toThrow('The disk is gone.');
    expect(await collect(rowcall.runs({ name: 'broken' }))).toEqual([]);
  });

  test('that is aborted on its way starts no run', async () => {
    const abort = new AbortController();
    async function* aborted() {
      yield Buffer.from(customers(20_000));
      abort.abort();
    }

    const running = rowcall.run({ ...job, name: 'aborted' }, { input: aborted(), signal: abort.signal });

    await expect(running).rejects.toMatchObject({ name: 'AbortError' });
    expect(await collect(rowcall.runs({ name: 'aborted' }))).toEqual([]);
  });
});

describe('a run', () => {
  test('gives rows that keep their types', async () => {
    const input = [{ id: 9_007_199_254_740_993n, name: '', amount: 0, note: null, tags: ['a'] }];

    const { id } = await rowcall.run(job, { input });

    expect(target.calls[0].request.id).toBe('9007199254740993');
    expect(await collect(rowcall.handle(id).rows())).toEqual([
      { ...input[0], score: 0, tier: expect.any(String), flagged: expect.any(Boolean) },
    ]);
  });

  test('is started by one client and followed by another', async () => {
    using held = holdCalls(target, ({ id }) => id === 3);
    const { id } = await rowcall.start({ ...job, commitInterval: 1 });
    await using other = connect(rowcall.address);

    const seen = [];
    for await (const { rows, result } of other.handle(id).progress()) {
      seen.push([rows.succeeded, result]);
      if (rows.succeeded === 2) held.release();
    }

    expect(seen).toContainEqual([2, 'UNSPECIFIED']);
    expect(seen.at(-1)).toEqual([3, 'COMPLETED']);
  });

  test('is stopped by its signal, and then gives only partial rows', async () => {
    using held = holdCalls(target, ({ id }) => id === 3);
    const abort = new AbortController();
    let latest;
    const options = { input: Buffer.from(customers(500)), signal: abort.signal, onProgress: (run) => (latest = run) };
    const running = rowcall.run({ ...job, commitInterval: 1 }, options);

    await held.reached(1);
    abort.abort();
    await until('the run is stopping', () => latest?.state === 'STOPPING');
    held.release();

    const { id, result } = await running;
    expect(result).toBe('STOPPED');
    await expect(collect(rowcall.handle(id).rows())).rejects.toMatchObject({ code: Status.FAILED_PRECONDITION });
    expect(await collect(rowcall.handle(id).rows({ partial: true }))).toHaveLength(target.calls.length);
  });

  test('goes on when a wait for its result is aborted', async () => {
    using held = holdCalls(target);
    const handle = await rowcall.start(job);
    const abort = new AbortController();

    const waiting = handle.result({ signal: abort.signal });
    await held.reached(1);
    abort.abort();
    await expect(waiting).rejects.toMatchObject({ name: 'AbortError' });

    held.release();
    expect((await handle.result()).result).toBe('COMPLETED');
  });

  test('is UNKNOWN if its server goes away', async () => {
    using held = holdCalls(target);
    await using doomed = await startRowcall();
    await using client = connect(doomed.address, { reconnectTimeout: 0 });
    const handle = await client.start(job);

    const result = handle.result();
    await held.reached(1);
    await doomed.close();

    expect(await result).toMatchObject({ id: handle.id, result: 'UNKNOWN' });
  });

  test('gets the secrets that startRowcall was given', async () => {
    await rowcall.run({ ...job, grpc: { ...job.grpc, metadata: { authorization: 'Bearer {secret:TOKEN}' } } });

    expect(target.calls[0].headers.authorization).toBe('Bearer open-sesame');
  });
});

test('check describes a job without running it', async () => {
  const checked = await rowcall.check(job);

  expect(checked).toMatchObject({ rows: 3, outputFields: ['id', 'name', 'amount', 'score', 'tier', 'flagged'] });
  expect(target.calls).toEqual([]);
});

test.each([
  ['an unknown key', { concurency: 2 }, {}, /concurency is not a job key/],
  ['a duration as text', { timeout: '30s' }, {}, /timeout must be an object/],
  ['an unknown output field', { output: { fields: ['rating'] } }, {}, /rating/],
  ['an unknown type', { input: { types: { id: 'INT' } } }, {}, /does not fit its key: .* INT /],
  ['an unknown option', {}, { dryrun: true }, /dryrun is not an option.*dryRun/],
  ['a Map in a row', {}, { input: [{ tags: new Map([['a', 1]]) }] }, /type Map at "tags"/],
  ['a Set in a row', {}, { input: [{ more: { tags: new Set([1]) } }] }, /type Set at "tags"/],
  ['an invalid Date in a row', {}, { input: [{ at: new Date('never') }] }, /invalid Date at "at"/],
  ['a missing file', {}, { input: 'no-such-file.csv' }, /Cannot read no-such-file\.csv/],
])('%s is a BatchProcessorError', async (_, change, options, message) => {
  const error = await rowcall.run({ ...job, ...change }, options).catch((error) => error);

  expect(error).toBeInstanceOf(BatchProcessorError);
  expect(error).toMatchObject({ code: Status.INVALID_ARGUMENT, message: expect.stringMatching(message) });
});

test.each([
  ['tokn is not', () => connect(rowcall.address, { tokn: 'x' })],
  ['cert is not', () => connect(rowcall.address, { tls: { cert: 'x' } })],
  ['status is not', () => collect(rowcall.runs({ status: 'FAILED' }))],
  ['correlationID is not', () => rowcall.cancel({ name: 'x', correlationID: 'y' })],
  ['runId is not', () => rowcall.resume({ name: 'x', runId: 'y' })],
  ['nodes is not', (handle) => handle.cancel({ nodes: ['x'] })],
  ['not a number', (handle) => handle.pause({ retries: 1, timeout: 5000 })],
  ['onProgress is not', (handle) => handle.result({ onProgress() {} })],
  ['routes is not', (handle) => collect(handle.rows({ routes: 'x' }))],
  ['not a string', (handle) => collect(handle.parts('suspect'))],
  ['input is not', (handle) => handle.redrive({ input: 'fixed.csv' })],
  ['dryrun is not', () => rowcall.batches.rollback('x.db', 1, { dryrun: true })],
  ['name is not', () => collect(rowcall.definitions.firings({ name: 'x' }))],
  ['takes no input', () => rowcall.run({ nodes: [{ name: 'a', job }] }, { input: [{ id: 1 }] })],
])('an option that would be ignored is refused: %s', async (message, use) => {
  await expect(async () => use(rowcall.handle('0'))).rejects.toMatchObject({
    code: Status.INVALID_ARGUMENT,
    message: expect.stringContaining(message),
  });
});

test('startRowcall refuses an option that it does not have', async () => {
  await expect(startRowcall({ secret: { TOKEN: 'x' } })).rejects.toThrow('has no option "secret"');
});
