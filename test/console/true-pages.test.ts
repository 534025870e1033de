import Sqlite from 'better-sqlite3';
import { Status } from '#sdk';
import { holdCalls } from '../support/hold';
import { range } from '../support/range';
import { customers, startTarget } from '../support/target';
import { until } from '../support/until';
import { describeWithChromium } from './chromium';
import {
  button,
  card,
  confirm,
  download,
  expectState,
  expectText,
  field,
  page,
  rowcall,
  triggerRow,
  url,
  withConsole,
  work,
} from './console-page';

const watching = (path) => [{ folder: { path, settle: { nanos: 1e7 }, settleLastLine: { nanos: 2e7 } } }];
const link = (name, within = page) => within.getByRole('link', { name, exact: true });
const batchNumbers = () => page.locator('[data-label=Batch]').allTextContents();

describeWithChromium('what the console shows is true', () => {
  withConsole('--max-partitions', '1');

  test('a throttled run shows its cause, and no time left', async () => {
    using target = await startTarget({
      before({ id }) {
        if (id === 3) throw { code: Status.RESOURCE_EXHAUSTED, details: 'quota is used up' };
      },
    });
    const handle = await rowcall.start({ input: { text: customers(9) }, grpc: target.grpc });
    await page.goto('/');
    await expectText(/Waiting: .*quota is used up/);
    await page.goto(`/runs/${handle.id}`);

    await expectText(/The next attempt is at .*quota is used up/);
    await expectText('Rows a second', card('Progress'));
    expect(await card('Progress').textContent()).not.toContain('Time left');
    await rowcall.scheduler.cancelRuns({ runs: { id: handle.id } });
  });

  test('a run and a node that wait for a worker say so, until they have one', async () => {
    using target = await startTarget();
    using held = holdCalls(target, () => true);
    const job = { input: { text: customers(1) }, grpc: target.grpc };
    await rowcall.start(job);
    await held.reached(1);
    const { id } = await rowcall.start({ name: 'behind', nodes: [{ name: 'score', job }] });
    await page.goto('/');
    await expectText('Waiting for a free worker', page.getByRole('row', { name: 'behind' }));
    expect(await page.getByText('Waiting for a free worker').count()).toBe(1);
    await page.goto(`/runs/${id}`);
    await expectText('Waiting for a free worker', card('Nodes'));
    await link('score', card('Nodes')).click();
    await expectState('score');
    await expectText('It is waiting for a free worker');

    using own = holdCalls(target, () => true);
    held.release();
    await own.reached(1);
    await page.getByText('free worker').waitFor({ state: 'detached' });
    await expectState('Running');
    own.release();
  });

  test('a run that waits for a worker to deliver its results says so', async () => {
    const lock = new Sqlite(work.path('busy.sqlite')).exec(
      'CREATE TABLE t (id integer, ebatch bigint); BEGIN IMMEDIATE',
    );
    const load = (id) => ({
      name: `load ${id}`,
      input: { text: `id\n${id}\n` },
      output: { table: 't', database: 'busy.sqlite' },
    });
    const stateOf = async ({ id }) => (await rowcall.scheduler.getRun({ id })).run;
    // A server delivers 16 runs at once.
    const ahead = await Promise.all(range(1, 16).map((id) => rowcall.start(load(id))));
    for (const run of ahead) await until('it waits for the lock', async () => (await stateOf(run)).message);
    const last = await rowcall.start(load(17));
    await until('its row is done', async () => (await stateOf(last)).rows.succeeded);
    await page.goto(`/runs/${last.id}`);

    await expectText('It is waiting for a free worker');
    expect(await stateOf(ahead[0])).toMatchObject({ state: 'RUNNING', queued: false });
    lock.close();
    await expectState('Completed');
  });

  test("a node's corrections are read as the dialog says, and reach a batch that its workflow leads to", async () => {
    using target = await startTarget();
    const output = { table: 'scored', database: 'flow.sqlite' };
    await rowcall.run({ input: { text: 'id\n1\n' }, output: { ...output, table: 'others' } });
    const text = 'id,name,amount,zip\n1,Ann,5,01067\n2,Bo,many,04109\n';
    const { id, nodes } = await rowcall.run({
      name: 'repaired',
      nodes: [
        { name: 'score', job: { input: { text }, grpc: target.grpc, maxFailures: 1 } },
        { name: 'load', from: ['score'], job: { output } },
      ],
    });
    await page.goto(`/runs/${id}`);
    await link('score', card('Nodes')).click();
    await button('Redrive…').click();
    const buffer = Buffer.from('id,name,amount,zip,_line\n2,Bö,7,4109,3\n', 'latin1');
    await field('Corrected rejects').setInputFiles({ name: 'fixed.csv', mimeType: 'text/csv', buffer });
    await confirm('Redrive');
    await expectText('Set input.encoding', page.getByRole('dialog'));
    await field('Encoding (input.encoding)').fill('windows-1252');
    await page.getByLabel('--as-typed').check();
    await confirm('Redrive');

    await page.waitForURL(`/runs/${id}`);
    await expectText('Try 2');
    await expectState('Completed');
    await link('scored', card('Nodes')).click();
    await button('Roll back…').waitFor();
    expect(await batchNumbers()).toEqual(['2']);
    expect(await page.locator('[data-label=Rows]').textContent()).toBe('2');
    await page.goto(`/runs/${nodes[1].run}`);
    expect((await download('Output')).text).toContain('2,Bö,7,4109,14');
  });

  test('the output follows a run, and a restart keeps its first start and its duration', async () => {
    using target = await startTarget();
    const first = await rowcall.run(
      { input: { text: customers(5) }, grpc: target.grpc, commitInterval: 1 },
      { limit: 1 },
    );
    using held = holdCalls(target, ({ id }) => id === 2);
    await rowcall.scheduler.restartRun({ id: first.id });
    await page.goto(`/runs/${first.id}`);
    await expectText('Shop 1, Ltd', card('Output'));
    await held.reached(1);
    using last = holdCalls(target, ({ id }) => id === 5);
    held.release();

    await expectText('Shop 4, Ltd', card('Output'));
    last.release();
    await expectState('Completed');
    const { run } = await rowcall.scheduler.getRun({ id: first.id });
    expect(run.earlierMillis).toBe(first.endedAt - first.startedAt);
    expect(await page.locator('.facts time').evaluateAll((all) => all.map((time) => time.dateTime))).toEqual(
      [first.createdAt, run.startedAt].map((time) => time.toISOString()),
    );
  });

  test('a file with an open quote needs you, and so does one that is reloaded while its trigger is disabled', async () => {
    work.write('quotes/open.csv', 'a,b\n1,2\n3,"4\n');
    await rowcall.definitions.apply({ name: 'quotes', triggers: watching('quotes') });
    await page.goto('/triggers');

    await expectText('has a quote that is never closed', card('Files that need you'));
    await expectText('Completed', card('Firings'));
    await button('Disable', triggerRow('quotes/0')).click();
    await button('Reload…').click();
    await expectText('quotes/0 is disabled', page.getByRole('dialog'));
    await confirm('Reload');

    await expectText('from its top. Nothing is taken until its trigger is enabled', card('Files that need you'));
    await rowcall.definitions.delete('quotes');
  });

  test('a refusal leads to its batch, whose rollback names the file, which then needs you', async () => {
    const output = { table: 'shops', database: 'watched.sqlite' };
    await rowcall.run({ input: { text: 'id\n1\n' }, output: { ...output, table: 'others' } });
    work.write('loads/shops.csv', customers(3));
    await rowcall.definitions.apply({ name: 'loads', output, triggers: watching('loads') });
    await until('it is loaded', async () => (await rowcall.definitions.triggers('loads'))[0].lastSuccessTime);
    work.write('loads/copy.csv', customers(3));
    await page.goto('/triggers');

    await button('Reload…').click();
    await confirm('Reload');
    await link('Batch 2', page.getByRole('dialog')).click();
    await button('Roll back…').click();
    expect(await batchNumbers()).toEqual(['2']);
    await expectText('shops.csv', page.getByRole('table', { name: 'Loads' }));
    await confirm('Remove 3 rows');
    await expectText('Rolled back');
    await link('Triggers').click();

    await expectText('Batch 2 was rolled back', card('Files that need you'));
  });

  test('a run leads to its own batch, the list follows new ones, and no password reaches the address', async () => {
    const load = (rows) =>
      rowcall.run({ input: { text: customers(rows) }, output: { table: 'shops', database: 'own.sqlite' } });
    const { id } = await load(1);
    await load(2);
    await page.goto(`/runs/${id}`);

    await link('shops').click();
    await button('Roll back…').waitFor();
    expect(await batchNumbers()).toEqual(['1']);
    await link('show all').click();
    await until('both are listed', async () => (await batchNumbers()).length === 2);
    await load(3);
    await until('the third is listed', async () => (await batchNumbers()).length === 3);

    await page.route('**/listBatches', (route) => route.abort());
    for (const database of ['postgres://ann:hunter2@db/shop', 'ann:hunter2@db/shop', 'host=db password=hunter2']) {
      await field('Database').fill(database);
      await button('Show batches').click();
      expect(page.url()).toBe(`${url}/batches`);
    }
  });

  test('notices go when the server is back, and a download that fails says so', async () => {
    const { id } = await rowcall.run({ input: { text: customers(2) } });
    await page.route('**/getRun', (route) => route.abort(), { times: 1 });
    await page.goto(`/runs/${id}`);
    await expectState('Completed');

    await button('Download CSV').waitFor();
    await page.context().setOffline(true);
    await button('Download CSV').click();
    await expectText(/^The server cannot be reached.$/, card('Output').locator('form'));
    await page.context().setOffline(false);
    await page.getByText('cannot be reached').first().waitFor({ state: 'detached' });

    expect((await download('Output')).text).toBe(customers(2));
    expect(await page.getByRole('alert').count()).toBe(0);
  });

  test("a workflow shows its warnings, and a schedule's next times their zone", async () => {
    using target = await startTarget();
    const job = { input: { text: 'id,colour\n1,red\n' }, grpc: target.grpc };
    const { id, report } = await rowcall.run({ name: 'flow', nodes: [{ name: 'score', job }] });
    await page.goto(`/runs/${id}`);
    await expectText(report.warnings[0], card('Details'));

    const triggers = [{ cron: { expression: '30 2 1 1 *', timeZone: 'Asia/Tokyo' } }];
    await rowcall.definitions.apply({ name: 'tokyo', input: { text: customers(1) }, triggers });
    await link('Triggers').click();
    await expectText(/1 Jan \d+.* 02:30:00 GMT\+9/, triggerRow('tokyo/0'));
  });
});
