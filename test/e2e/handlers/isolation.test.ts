import { until } from '../../support/until';
import { Workspace } from '../../support/workspace';
import { shareHandlerServer } from './handling';

const server = shareHandlerServer({ NODE_OPTIONS: '--max-old-space-size=200' });

const handler = (trouble) => `export default async ({ id }) => {
  note(id);
  if (id === '3') { ${trouble} }
}`;

test.concurrent.each([
  ['hangs', 'await new Promise(() => {})', /did not finish in time/],
  ['spins', 'for (;;);', /kept its process busy .*mjs:4\)/],
  ['spins on promises', 'for (;;) await null;', /kept its process busy/],
  ['blocks', `(await import('node:child_process')).execSync('sleep 600')`, /blocked its process/],
  ['exits', 'process.exit(0)', /called process.exit\(0\) \(.*mjs:4\)/],
  ['runs out of memory', 'for (const all = []; ; ) all.push(Array(1e6).fill(0.5));', /ran out of memory/],
])('a handler that %s fails its run, which goes on once it is fixed', async (how, trouble, message) => {
  const job = server.job(4, handler(trouble), { timeout: { seconds: how.includes('memory') ? 30 : 1 } });

  expect(await job.run()).toMatchObject({ state: 'FAILED', message: expect.stringMatching(message) });

  job.write(handler(''));
  const run = await job.run();
  expect(run).toMatchObject({ state: 'COMPLETED', rows: { succeeded: 4 } });
  expect(job.notes()).toEqual(['1', '2', '3', '3', '4']);
});

test('the row that leaks a rejected promise is no success, and is called again once the handler is fixed', async () => {
  const job = server.job(4, handler(`void Promise.reject(new Error('lost write'))`));

  expect(await job.run()).toMatchObject({
    state: 'FAILED',
    rows: { succeeded: 2 },
    message: expect.stringMatching(/not await.*lost write/),
  });

  job.write(handler(''));
  expect(await job.run()).toMatchObject({ state: 'COMPLETED', rows: { succeeded: 4 } });
  expect(job.notes()).toEqual(['1', '2', '3', '3', '4']);
});

test('a leak does not count against the other rows in flight', async () => {
  const leak = `if (id === '2') void Promise.reject(new Error('lost write'))`;
  const job = server.job(3, `export default async ({ id }) => { ${leak} }`, { concurrency: 3, maxFailures: 1 });

  expect(await job.run()).toMatchObject({ state: 'FAILED', rows: { succeeded: 2 } });
});

test.concurrent.each([
  ['a promise', `void new Promise((_, reject) => (fail = reject))`],
  [
    'a promise made by a timer',
    `fail = (error) => void (failure = error); const poll = () => failure ? Promise.reject(failure) : setTimeout(poll, 5); poll()`,
  ],
  [
    'a callback',
    `fail = (error) => void (failure = error); const poll = () => { if (failure) throw failure; setTimeout(poll, 5) }; poll()`,
  ],
])('%s that fails after its row has returned rejects that row, which a redrive calls again', async (_, trouble) => {
  const source = `let fail, failure;
    ${handler(trouble)}
    export const teardown = () => void setTimeout(fail, 20, new Error('lost write'));`;
  const job = server.job(4, source, { partition: { fixedSize: 3 }, maxParallelPartitions: 1 });

  const run = await job.run();
  expect(run).toMatchObject({
    state: 'FAILED',
    rows: { succeeded: 3, rejected: 1 },
    message: expect.stringMatching(/lost write.*line 4,.*now rejected/),
  });
  expect(await server.rejects(run)).toMatchObject([
    { id: '3', _code: 'NOT_AWAITED', _error: expect.stringContaining('lost write') },
  ]);

  job.write(handler(''));
  expect(await job.run()).toMatchObject({ state: 'FAILED', rows: { succeeded: 3, rejected: 1 } });
  await server.client.handle(run.id).redrive();
  expect(await server.client.handle(run.id).result()).toMatchObject({ state: 'COMPLETED', rows: { succeeded: 4 } });
  expect(job.notes()).toEqual(['1', '2', '3', '4', '3']);
});

describe('after the last row', () => {
  test.concurrent('work that a row left behind is waited for', async () => {
    const job = server.job(3, handler(`setTimeout(note, 2300, 'written')`));

    expect(await job.run()).toMatchObject({ state: 'COMPLETED', report: { warnings: [] } });
    expect(job.notes()).toEqual(['1', '2', '3', 'written']);
  });

  test.concurrent('work that outlasts the timeout rejects its row', async () => {
    const source = `const queue = []; setInterval(() => queue.length, 100);
      ${handler('void new Promise((sent) => queue.push(sent))')}`;
    const run = await server.job(4, source, { timeout: { seconds: 1 } }).run();

    expect(run).toMatchObject({ state: 'FAILED', message: expect.stringMatching(/cut off.*line 4/) });
    expect(await server.rejects(run)).toMatchObject([{ id: '3' }]);
  });

  test('a teardown that fails counts for the run, though the next partition goes to another batch-processor', async () => {
    await using work = new Workspace();
    work.env.ROWCALL_CLUSTER_TOKEN = 'the-token-of-this-cluster-test';
    work.write('in.csv', 'id\n1\n2\n');
    work.write(
      'h.mjs',
      `let held; export default ({ id }) => void (held = id);
      export function teardown() { if (held === '1') throw new Error('lost flush'); }`,
    );
    const partitioning = { partition: { fixedSize: 1 }, maxParallelPartitions: 1 };
    work.write('job.json', { input: { file: 'in.csv' }, handler: { file: 'h.mjs' }, ...partitioning });
    const serve = async (...flags) => (await work.serve('--files', '.', '--allow-handlers', '--only', flags)).address;
    const processors = await Promise.all([serve('batch-processor'), serve('batch-processor')]);
    const front = await serve('scheduler,executor', '--batch-processor', processors.join());

    const ended = await work.rowcall('run', 'job.json', '--server', front);

    expect(ended).toMatchObject({ code: 1, stderr: expect.stringContaining('teardown failed: lost flush') });
  });

  test.concurrent('a teardown that fails counts for the run, though the first partition ends last', async () => {
    const source = `import { existsSync, writeFileSync } from 'node:fs';
      let hasFirstRow;
      export default async ({ id }) => {
        hasFirstRow ||= id === '1';
        while (id === '1' && !existsSync('others.ended')) await new Promise((resolve) => setTimeout(resolve, 20));
      };
      export function teardown() {
        if (hasFirstRow) throw new Error('lost flush');
        writeFileSync('others.ended', '');
      }`;
    const job = server.job(3, source, { partition: { fixedSize: 1 }, maxParallelPartitions: 2 });

    expect(await job.run()).toMatchObject({ state: 'FAILED', message: expect.stringContaining('lost flush') });
  });

  test.concurrent('a client that is left open fails no row, and is named', async () => {
    const job = server.job(3, handler('setInterval(() => {}, 100); await Promise.race([1, new Promise(() => {})])'));

    expect(await job.run()).toMatchObject({
      state: 'COMPLETED',
      report: { warnings: [expect.stringContaining('left something open')] },
    });
  });
});

test.each(['process.exit(1)', `process.kill(process.pid, 'SIGKILL')`])(
  'with atMostOnce, the row that did %s is not called again',
  async (trouble) => {
    const job = server.job(3, handler(trouble), { atMostOnce: true, maxFailures: 1 });

    expect((await job.run()).state).toBe('FAILED');
    const run = await job.run();

    expect(await server.rejects(run)).toMatchObject([{ id: '3', _code: 'IN_DOUBT' }]);
    expect(job.notes()).toEqual(['1', '2', '3']);
  },
);

describe('the command', () => {
  const start = (workspace, source) => {
    workspace.write('in.csv', 'id\n1\n2\n3\n');
    workspace.write('h.cjs', source);
    return workspace.start('run', '--input', 'in.csv', '--handler', 'h.cjs', '--json');
  };

  test('lets the call in flight finish at Ctrl-C, and keeps what it prints out of the JSON', async () => {
    await using workspace = new Workspace();
    const command = start(
      workspace,
      `module.exports = async ({ id }) => {
        console.log('calling', id);
        while (!require('node:fs').existsSync('go')) await require('node:timers/promises').setTimeout(10);
      };
      module.exports.teardown = () => console.log('closed');`,
    );

    await until('the first call', () => command.stderr.includes('calling 1'));
    command.child.kill('SIGINT');
    await until('it is stopping', () => /Stopping/.test(command.stderr));
    workspace.write('go', '');

    const { json, stderr } = await command.ended;
    expect(Number(json.rows.succeeded)).toBeGreaterThan(0);
    expect(stderr.match(/calling/g)).toHaveLength(Number(json.rows.succeeded));
    expect(stderr).toContain('closed');
  });

  test('takes a spinning handler with it when it is killed', async () => {
    await using workspace = new Workspace();
    const command = start(workspace, `module.exports = () => { console.log('spinning'); for (;;); }`);
    await until('the first call', () => command.stderr.includes('spinning'));

    command.child.kill('SIGKILL');

    // Its stderr closes only once the handler's process, which shares it, has ended too.
    expect((await command.ended).code).toBeNull();
  });
});
