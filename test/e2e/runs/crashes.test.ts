import { status } from '@grpc/grpc-js';
import Database from 'better-sqlite3';
import { holdCalls } from '../../support/hold';
import { range } from '../../support/range';
import { onBothStores } from '../../support/stores';
import { scoredCustomers } from '../../support/target';
import { until } from '../../support/until';
import { calledIds, scoring } from '../scoring';

const ROWS = 400;
const CONCURRENCY = 4;

/** Starts the job, and sends it the signal once every call slot is stuck at row 45 or beyond. */
async function interrupt({ work, target }, signal, store = []) {
  const held = holdCalls(target, ({ id }) => id >= 45);
  const command = work.start('run', 'job.json', '--json', store);
  await held.reached(CONCURRENCY);
  command.child.kill(signal);
  if (signal === 'SIGINT') await until('it is stopping', () => command.stderr.includes('Stopping'));
  else await command.ended;
  held.release();
  return command.ended;
}

/** The ids of the rows at lines such as "3, 5-7". */
function idsAt(lines) {
  return lines.split(', ').flatMap((part) => {
    const [first, last = first] = part.split('-').map(Number);
    return range(first - 1, last - 1);
  });
}

onBothStores((newStore) => {
  test.concurrent('the try after a crash names the lines that may have been called twice', async () => {
    await using setup = await scoring(ROWS, { concurrency: CONCURRENCY });
    const store = await newStore();
    await interrupt(setup, 'SIGKILL', store);
    const { stderr, json: run } = await setup.work.rowcall('run', 'job.json', store, '--json');

    expect(stderr).toContain('may have been called twice');
    const named = idsAt(/Lines (.*) may have been called twice/.exec(run.report.warnings.join('\n'))[1]);
    const twice = calledIds(setup.target).filter((id, at, ids) => ids[at - 1] === id);
    expect(named).toEqual(expect.arrayContaining([...twice, 45]));
    expect(named.length).toBeLessThan(ROWS / 2);
  });

  test.concurrent('with atMostOnce, a crash costs a few rows, which only a redrive calls again', async () => {
    await using setup = await scoring(ROWS, { concurrency: CONCURRENCY, atMostOnce: true });
    const { work, target } = setup;
    const store = await newStore();
    await interrupt(setup, 'SIGKILL', store);
    const { code, json, stderr } = await work.rowcall('run', 'job.json', '--json', store);

    const inDoubt = idsAt(/Lines (.*) may have taken effect/.exec(stderr)[1]);
    expect({ code, reasons: json.report.reasons }).toMatchObject({
      code: 0,
      reasons: [{ code: 'IN_DOUBT', rows: String(inDoubt.length) }],
    });
    expect(inDoubt).toEqual(expect.arrayContaining(range(45, 48)));
    expect(inDoubt.length).toBeLessThanOrEqual(3 * CONCURRENCY);
    expect(new Set(calledIds(target)).size).toBe(target.calls.length);

    expect(await work.rowcall('redrive', json.id, store)).toMatchObject({ code: 0 });
    expect(work.read('out.csv')).toBe(scoredCustomers(ROWS));
  });
});

test.concurrent('with atMostOnce, Ctrl-C leaves no row in doubt', async () => {
  await using setup = await scoring(ROWS, { concurrency: CONCURRENCY, atMostOnce: true });
  await interrupt(setup, 'SIGINT');

  expect((await setup.work.rowcall('run', 'job.json')).stderr).not.toContain('Warning');
  expect(calledIds(setup.target)).toEqual(range(1, ROWS));
});

test.concurrent('a row that was in flight at a crash keeps its key, although it is refused afterwards', async () => {
  await using setup = await scoring(50, { concurrency: CONCURRENCY, maxFailures: 1 });
  const { work, target } = setup;
  await interrupt(setup, 'SIGKILL');
  target.before = ({ id }) => {
    if (id === 45) throw { code: status.FAILED_PRECONDITION, details: 'Paid already' };
  };
  await work.rowcall('redrive', (await work.rowcall('run', 'job.json', '--json')).json.id);

  const keys = target.calls.filter(({ id }) => id === 45).map(({ key }) => key);
  expect(keys).toEqual([keys[0], keys[0], keys[0]]);
});

test.concurrent('the next command does not wait for the lease of one that has died', async () => {
  await using setup = await scoring(50, { concurrency: CONCURRENCY });
  await interrupt(setup, 'SIGKILL');
  const store = new Database(setup.work.path('.rowcall/scheduler.db'));
  store.exec(`UPDATE rowcall_runs SET lease_until = ${Date.now() + 3_600_000}`).close();

  expect((await setup.work.rowcall('run', 'job.json', '--json')).json).toMatchObject({ result: 'COMPLETED', tries: 2 });
});

test('a run that commits row by row is not stored row by row', async () => {
  await using setup = await scoring(250, { commitInterval: 1 });
  await setup.work.rowcall('run', 'job.json');

  const store = new Database(setup.work.path('.rowcall/executor.db'), { readonly: true });
  expect(store.prepare('SELECT count(*) FROM rowcall_blocks').pluck().get()).toBeLessThan(60);
  store.close();
  expect(setup.work.read('out.csv')).toBe(scoredCustomers(250));
});

test.concurrent('the progress line and show say why a run waits', async () => {
  await using setup = await scoring(1, { retry: { backoff: '1m', maxBackoff: '1m' } });
  const { work, target } = setup;
  target.before = () => Promise.reject({ code: status.RESOURCE_EXHAUSTED, details: 'Quota spent' });
  const command = work.start('run', 'job.json');
  await until('it says so', () => /0 of 1 rows, waiting until \S+Z: .*Quota spent/.test(command.stderr));

  const { stdout } = await work.rowcall('show', /Run (\w+)/.exec(command.stderr)[1]);
  expect(stdout).toMatch(/It is waiting until \S+Z: .*Quota spent/);
});
