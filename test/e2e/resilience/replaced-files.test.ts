import { status } from '@grpc/grpc-js';
import { rmSync } from 'node:fs';
import { scoredCustomers } from '../../support/target';
import { scoring } from '../scoring';

const refusing =
  (...ids) =>
  ({ id }) =>
    ids.includes(id) && Promise.reject({ code: status.INVALID_ARGUMENT, details: 'closed' });
const refusal = (code, file) => ({ code, stderr: expect.stringContaining(`${file} is not what this run wrote`) });

describe.each(['a command', 'a server'])('with %s', (where) => {
  async function setUp(settings) {
    const scene = await scoring(4, { rejects: { file: 'rejects.csv' }, ...settings });
    const remote = where === 'a server';
    const server = remote ? ['--server', (await scene.work.serve('--data', 'store')).address] : [];
    return {
      ...scene,
      run: (...flags) => scene.work.rowcall('run', 'job.json', '--json', server, flags),
      fetch: (part, id, file) => scene.work.rowcall(part, id, '--output', file, server),
      redrive: (...args) => scene.work.rowcall('redrive', args, server),
    };
  }

  test("a redrive replaces neither corrections that it was not given nor a newer run's output", async () => {
    await using scene = await setUp({ maxFailures: 2 });
    const { work, target, run, redrive } = scene;
    target.before = refusing(2, 3);
    const { id } = (await run()).json;
    const corrected = work.read('rejects.csv').replace('Shop 2', 'Shop two');
    work.write('rejects.csv', corrected);
    expect(await redrive(id)).toMatchObject(refusal(2, 'rejects.csv'));
    expect([work.read('rejects.csv'), target.calls.length]).toEqual([corrected, 4]);

    target.before = refusing(3);
    expect(await redrive(id, 'rejects.csv')).toMatchObject({ code: 0 });
    expect(work.read('out.csv')).toContain('Shop two');

    target.before = refusing();
    await run();
    expect(await redrive(id)).toMatchObject({ code: 2 });
    rmSync(work.path('rejects.csv'));
    expect(await redrive(id)).toMatchObject(refusal(2, 'out.csv'));
    expect([work.read('out.csv'), target.calls.length]).toEqual([scoredCustomers(4), 10]);
  });

  test('fetching the rejects again replaces what was fetched or handed in, but not corrections', async () => {
    await using scene = await setUp({ maxFailures: 2 });
    const { work, target, run, redrive, fetch } = scene;
    target.before = refusing(2, 3);
    const { id } = (await run()).json;
    await fetch('rejects', id, 'mine.csv');
    await fetch('rejects', id, 'spare.csv');
    const corrected = work.read('mine.csv').replace('Shop 2', 'Shop two');
    work.write('mine.csv', corrected);
    expect(await fetch('rejects', id, 'mine.csv')).toMatchObject(refusal(2, 'mine.csv'));
    expect(work.read('mine.csv')).toBe(corrected);

    target.before = refusing(3);
    await redrive(id, 'mine.csv');
    for (const file of ['mine.csv', 'spare.csv']) {
      await fetch('rejects', id, file);
      expect(work.read(file)).toBe(work.read('rejects.csv'));
    }
  });

  test('a restart replaces an output that is older than its run, but not edited rejects', async () => {
    await using scene = await setUp({ maxFailures: 1 });
    const { work, target, run } = scene;
    work.write('out.csv', 'from yesterday\n');
    target.before = refusing(2, 3);
    expect(await run()).toMatchObject({ code: 1 });
    const written = work.read('rejects.csv');
    work.write('rejects.csv', written.replace('Shop 2', 'Shop two'));

    target.before = refusing();
    expect(await run()).toMatchObject(refusal(5, 'rejects.csv'));
    expect(target.calls).toHaveLength(3);
    work.write('rejects.csv', written);
    expect(await run()).toMatchObject({ code: 0 });
    expect(work.read('out.csv')).toContain('Shop 4');
  });

  test('a new run replaces rejects that any store has written, but not corrections', async () => {
    await using scene = await setUp({ maxFailures: 1 });
    const { work, target, run } = scene;
    target.before = refusing(2);
    await work.rowcall('run', 'job.json', '--data', 'another-store');
    target.before = refusing(3);
    expect(await run()).toMatchObject({ code: 0 });
    const written = work.read('rejects.csv');
    const corrected = written.replace('Shop 3', 'Shop three');
    work.write('rejects.csv', corrected);
    expect(await run()).toMatchObject({ code: 2, stderr: expect.stringContaining('rejects.csv has been edited') });
    expect(target.calls).toHaveLength(8);

    work.write('rejects.csv', written);
    target.before = () => work.write('rejects.csv', corrected);
    expect((await run()).stderr).toContain('rejects.csv has been edited');
    expect(await run()).toMatchObject(refusal(5, 'rejects.csv'));
    expect(work.read('rejects.csv')).toBe(corrected);
    rmSync(work.path('rejects.csv'));
    expect(await run()).toMatchObject({ code: 0 });
    expect([work.read('out.csv'), target.calls.length]).toEqual([scoredCustomers(4), 12]);
  });

  test('a file that is edited during a redrive stays', async () => {
    await using scene = await setUp({ maxFailures: 1 });
    const { work, target, run, redrive } = scene;
    target.before = refusing(2);
    const { id } = (await run()).json;
    target.before = () => work.write('out.csv', 'mine\n');
    expect((await redrive(id)).stderr).toContain('out.csv is not what this run wrote');
    expect(work.read('out.csv')).toBe('mine\n');
  });

  test("a workflow's restart leaves the edited route of a node", async () => {
    await using scene = await setUp();
    const { work, target, job, run } = scene;
    const script = { source: "export function consume(row, ctx) { ctx.route(row); ctx.route(row, 'copy'); }" };
    const split = { name: 'split', job: { input: job.input, script, routes: { copy: { file: 'copy-{batch}.csv' } } } };
    work.write('job.json', { nodes: [split, { name: 'score', from: ['split'], job: { grpc: job.grpc } }] });
    target.before = refusing(2);
    expect(await run()).toMatchObject({ code: 1 });
    work.write('copy-1.csv', 'mine\n');
    target.before = refusing();
    // A finished node delivers nothing again, but the files of a server's run are all downloaded.
    expect(await run()).toMatchObject(where === 'a server' ? refusal(5, 'copy-1.csv') : { code: 0 });
    expect(work.read('copy-1.csv')).toBe('mine\n');
  });
});

test("fetching the output keeps the job's own file once that is edited, and replaces any other", async () => {
  await using scene = await scoring(4);
  const { work } = scene;
  const { id } = (await work.rowcall('run', 'job.json', '--json')).json;
  for (const file of ['out.csv', 'other.csv']) work.write(file, 'mine\n');
  expect(await work.rowcall('output', id, '--output', 'out.csv')).toMatchObject(refusal(2, 'out.csv'));
  await work.rowcall('output', id, '--output', 'other.csv');
  expect([work.read('out.csv'), work.read('other.csv')]).toEqual(['mine\n', scoredCustomers(4)]);
});
