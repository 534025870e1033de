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

test('work that fails after the last row has returned fails the run, which names the row', async () => {
  const job = server.job(
    3,
    `let fail;
    ${handler(`void new Promise((_, reject) => (fail = reject))`)}
    export const teardown = () => void setTimeout(fail, 50, new Error('lost write'));`,
  );

  expect(await job.run()).toMatchObject({
    state: 'FAILED',
    message: expect.stringMatching(/lost write.*line 4 .*counts as succeeded/),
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
