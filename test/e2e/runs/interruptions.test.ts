import { execFileSync } from 'node:child_process';
import { open } from 'node:fs/promises';
import { holdCalls } from '../../support/hold';
import { range } from '../../support/range';
import { onBothStores } from '../../support/stores';
import { scoredCustomers } from '../../support/target';
import { until } from '../../support/until';
import { calledIds, scoring } from '../scoring';

const ROWS = 400;
const PARTITIONS = 2;
const SETTINGS = { partition: { fixedCount: PARTITIONS }, concurrency: 4, commitInterval: 10 };
const IN_FLIGHT = PARTITIONS * SETTINGS.concurrency;

/** Starts the job over an old output, and returns once every call slot is stuck some way into its partition. */
async function startUntilStuck({ work, target }, store = []) {
  work.write('out.csv', 'yesterday');
  const held = holdCalls(target, ({ id }) => (id - 1) % (ROWS / PARTITIONS) >= 45);
  const command = work.start('run', 'job.json', '--json', store);
  await held.reached(IN_FLIGHT);
  return { command, held };
}

onBothStores((newStore) => {
  test.concurrent('Ctrl-C saves the calls in flight, and the next run repeats none', async () => {
    await using setup = await scoring(ROWS, SETTINGS);
    const { work, target } = setup;
    const store = await newStore();
    const { command, held } = await startUntilStuck(setup, store);

    command.child.kill('SIGINT');
    await until('the run is stopping', async () => {
      return (await work.rowcall('runs', '--json', store)).json.runs[0].state === 'STOPPING';
    });
    held.release();
    const stopped = await command.ended;

    expect(stopped).toMatchObject({ code: 3, json: { result: 'STOPPED' } });
    expect(Number(stopped.json.rows.succeeded)).toBe(target.calls.length);
    expect(stopped.stderr).toContain('To go on, run the same command again.');
    expect(work.read('out.csv')).toBe('yesterday');

    const continued = await work.rowcall('run', 'job.json', '--json', store);

    expect(continued).toMatchObject({ code: 0, json: { id: stopped.json.id, result: 'COMPLETED', tries: 2 } });
    expect(continued.stderr).toContain(`Continuing run ${stopped.json.id}`);
    expect(calledIds(target)).toEqual(range(1, ROWS));
    expect(work.read('out.csv')).toBe(scoredCustomers(ROWS));
  });

  test.concurrent('after kill -9, the next run repeats only uncommitted calls, with their keys', async () => {
    await using setup = await scoring(ROWS, SETTINGS);
    const { work, target } = setup;
    const store = await newStore();
    const { command, held } = await startUntilStuck(setup, store);

    command.child.kill('SIGKILL');
    await command.ended;
    held.release();
    expect(work.read('out.csv')).toBe('yesterday');

    const continued = await work.rowcall('run', 'job.json', '--json', store);

    expect(continued).toMatchObject({ code: 0, json: { result: 'COMPLETED', tries: 2 } });
    expect(work.read('out.csv')).toBe(scoredCustomers(ROWS));
    const repeats = target.calls.length - ROWS;
    expect(repeats).toBeGreaterThanOrEqual(IN_FLIGHT);
    expect(repeats).toBeLessThanOrEqual(PARTITIONS * (SETTINGS.commitInterval + SETTINGS.concurrency - 1));
    expect(new Set(target.calls.map(({ id, key }) => `${id} ${key}`)).size).toBe(ROWS);
  });
});

test('a second Ctrl-C exits without waiting for calls in flight', async () => {
  await using setup = await scoring(ROWS, SETTINGS);
  const { command } = await startUntilStuck(setup);

  // Presses that come very close together count as one, so keep pressing.
  await until('the command has exited', () => !command.child.kill('SIGINT'));

  expect(await command.ended).toMatchObject({ code: 3, stdout: '', stderr: expect.stringContaining('Ctrl-C again') });
  expect(setup.target.inFlight).toBe(IN_FLIGHT);
  expect(setup.work.read('out.csv')).toBe('yesterday');
});

test.each([
  ['its own output', []],
  ['stdout', ['--output', '-']],
])('one Ctrl-C ends a command whose input pipe is open and silent, with %s', async (_, flags) => {
  await using setup = await scoring(ROWS, SETTINGS);
  execFileSync('mkfifo', [setup.work.path('pipe.csv')]);
  const { child, ended } = setup.work.start('run', 'job.json', '--input', 'pipe.csv', flags);
  await using writer = await open(setup.work.path('pipe.csv'), 'w');
  // This is more than a pipe holds, so the command has begun to read.
  await writer.writeFile('1\n'.repeat(50_000));

  child.kill('SIGINT');

  await until('the command has exited', () => child.exitCode !== null, 10_000);
  expect(await ended).toMatchObject({ code: 3, stderr: expect.stringContaining('Stopped before any call') });
});

test('one SIGTERM ends a command whose input is a named pipe that nobody opens', async () => {
  await using setup = await scoring(ROWS, SETTINGS);
  execFileSync('mkfifo', [setup.work.path('pipe.csv')]);
  const { child, ended } = setup.work.start('run', 'job.json', '--input', 'pipe.csv');
  // A kernel that does not say where a thread waits gives "0".
  const waits = () => execFileSync('sh', ['-c', `cat /proc/${child.pid}/task/*/wchan || true`], { encoding: 'utf8' });
  await until('it waits for a writer', () => setup.work.has('.rowcall') && /partner|fifo|pipe|^0+$/.test(waits()));

  child.kill('SIGTERM');

  await until('the command has exited', () => child.exitCode !== null, 10_000);
  expect((await ended).code).toBe(3);
});
