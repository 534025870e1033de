import { LoadServiceDefinition } from '#contracts/load';
import { Status } from '#sdk';
import { holdCalls } from '../support/hold';
import { customers, scoredCustomers, startTarget } from '../support/target';
import { Workspace } from '../support/workspace';
import { describeWithChromium } from './chromium';
import {
  button,
  card,
  confirm,
  download,
  expectState,
  expectText,
  field,
  forgetComplaints,
  page,
  rowcall,
  saveLater,
  url,
  withConsole,
  work,
} from './console-page';
import { serveConsole } from './serve-console';

describeWithChromium('the console', () => {
  withConsole();

  test('runs appear live, and are filtered, paged and opened by keyboard', async () => {
    await page.goto('/');
    await expectText('No runs yet');
    const input = { text: customers(1) };
    const { id } = await rowcall.run({ name: 'oldest', input }, { correlationId: 'close-12' });
    await expectText('oldest');
    await Promise.all(Array.from({ length: 50 }, () => rowcall.run({ name: 'later', input })));

    await button('Next page').click();
    await expectText('oldest');
    await button('Failed').click();
    await expectText('No run matches');
    await page.goto('/?state=COMPLETED&name=oldest');
    await expectText('oldest');
    await page.keyboard.press('/');
    await page.keyboard.type('!');
    await expectText('No run matches');
    await page.goto('/?correlation=close-12');
    await expectText('oldest');
    await page.keyboard.press('j');
    await page.keyboard.press('Enter');

    await expectState('Completed');
    expect(page.url()).toBe(`${url}/runs/${id}`);
  });

  test('Enter leads from the filter to the rows, and the filters fit a phone', async () => {
    await rowcall.run({ name: 'Änderung', input: { text: customers(1) } });
    await page.setViewportSize({ width: 390, height: 800 });
    await page.goto('/');
    await field('Name').fill(' äNDERUNG ');
    await expectText('Änderung');
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(390);

    for (const key of ['Enter', 'j', 'Enter']) await page.keyboard.press(key);
    await expectState('Completed');
  });

  test('rejects are grouped by reason, downloaded, corrected and redriven', async () => {
    using target = await startTarget();
    target.before = ({ id, request }) => {
      if (id === 3 && request.amount === 2) throw { code: Status.INVALID_ARGUMENT, details: 'amount is too low' };
      if (id > 7) throw { code: Status.NOT_FOUND, details: `no customer ${id}` };
    };
    const job = { name: 'score', input: { text: customers(10) }, grpc: target.grpc, maxFailures: 4 };
    const { id } = await rowcall.run({ ...job, partition: { fixedCount: 2 } });
    await page.goto(`/runs/${id}`);

    await expectText('Shop 9, Ltd', card('Rejected rows'));
    expect(await card('Rejected rows').locator('summary').allTextContents()).toEqual([
      '3NOT_FOUNDno customer 8lines 9, 10, 11',
      '1INVALID_ARGUMENTamount is too lowline 4',
    ]);
    await card('Partitions').getByRole('img').press('ArrowRight');
    await expectText('Partition 2, rows 6 to 10: 2 succeeded, 3 rejected');
    expect(await download('Output', 'Download xlsx')).toEqual({
      name: 'score-output.xlsx',
      text: expect.stringMatching(/^PK/),
    });

    const corrected = (await download('Rejected rows')).text.replace('Ltd",2,', 'Ltd",20,');
    await button('Redrive…').click();
    work.write('fixed.csv', 'not yet corrected');
    await field('Corrected rejects').setInputFiles(work.path('fixed.csv'));
    saveLater('fixed.csv', corrected);
    await confirm('Redrive');
    await expectText('fixed.csv has changed or moved since you chose it');
    await field('Corrected rejects').setInputFiles(work.path('fixed.csv'));
    await confirm('Redrive');

    await expectText('tries the 3 rejected rows again');
    expect((await download('Output')).text).toContain('3,"Shop 3, Ltd",20,40');
  });

  test('with several files, a rejected line comes with its file', async () => {
    const files = Object.entries({ 'a.csv': '1,5', 'b.csv': '2,5,5' }).map(([name, row]) => ({
      name,
      content: Buffer.from(`id,amount\n0,5\n${row}\n`),
    }));
    const { id } = await rowcall.run({ maxFailures: 1 }, { input: { files } });
    await page.goto(`/runs/${id}`);
    await expectText('line 3 of b.csv', card('Rejected rows'));
    await expectText('2 of b.csv', card('Output'));
  });

  test('a run is paused, resumed, cancelled and restarted, and no row is called twice', async () => {
    using target = await startTarget();
    using first = holdCalls(target, ({ id }) => id === 2);
    const job = { input: { text: customers(20) }, grpc: target.grpc, commitInterval: 1 };
    const handle = await rowcall.start(job);
    await page.goto(`/runs/${handle.id}`);

    await first.reached(1);
    await button('Pause').click();
    await expectState('Pausing');
    using second = holdCalls(target, ({ id }) => id === 10);
    first.release();
    await button('Resume').click();
    await second.reached(1);
    await button('Cancel…').click();
    await confirm('Cancel the run');
    await expectState('Stopping');
    second.release();
    await expectText('goes on with the 10 remaining rows');
    await page.locator('[aria-label=Actions]:focus-within').waitFor();
    expect((await download('Output')).name).toBe('input.text-output-partial.csv');
    await button('Restart').click();

    await expectState('Completed');
    expect((await download('Output')).text).toBe(scoredCustomers(20));
    expect(target.calls).toHaveLength(20);
  });

  test('rate and latency are charted', async () => {
    using target = await startTarget();
    const { id } = await rowcall.run({ input: { text: customers(6) }, grpc: target.grpc, rateLimit: 4 });
    await page.goto(`/runs/${id}`);

    await expectText(/^[\d.]+ m?s$/, card('Rate and latency').getByRole('row', { name: 'Mean call' }));
  });

  test("a workflow's graph shows each node's state, and leads to its run", async () => {
    const source = 'export function consume(row, ctx) { ctx.route(row); ctx.reject("not today"); }';
    const nodes = [
      { name: 'read', job: { input: { text: customers(1) } } },
      { name: 'judge', from: ['read'], job: { script: { source } } },
      { name: 'report', from: ['judge', 'read'], job: {} },
    ];
    await page.goto(`/runs/${(await rowcall.run({ name: 'nightly', nodes })).id}`);

    await expectText('Skipped', page.getByTitle('report'));
    expect(await page.locator('.node').evaluateAll((all) => all.map((node) => node.className))).toEqual([
      'node good',
      'node bad',
      'node idle',
    ]);
    expect(await page.locator('.graph svg > path').count()).toBe(3);
    await page.getByTitle('judge').click();
    await expectText('To go on, restart or edit its workflow');
  });

  test('markup in names, values and errors stays text', async () => {
    const markup = '<img src=x onerror=alert(1)><script>alert(2)</script>';
    using target = await startTarget();
    target.before = ({ id }) => {
      if (id === 1) throw { code: Status.NOT_FOUND, details: markup };
    };
    const text = `id,name,<b>amount</b>\n1,${markup},1\n2,${markup},2\n`;
    const { id } = await rowcall.run({ name: markup, input: { text }, grpc: target.grpc, maxFailures: 1 });
    await page.goto(`/runs/${id}`);

    for (const place of [page.getByRole('heading'), card('Rejected rows'), card('Output')])
      await expectText(markup, place);
    await expectText('<b>amount</b>', card('Output'));
    expect(await page.locator('main img, main script').count()).toBe(0);
    await expect(page.evaluate('document.body.innerHTML = "<i>"')).rejects.toThrow('TrustedHTML');
    forgetComplaints();
  });

  test('triggers show their next times and the files that need somebody', async () => {
    work.write('inbox/broken.csv', 'a,b\n"1"x,2\n');
    const triggers = [{ cron: { expression: '30 2 1 1 *' } }];
    await rowcall.definitions.apply({ name: 'yearly', input: { text: customers(1) }, triggers });
    await rowcall.definitions.apply({
      name: 'inbox',
      triggers: [{ folder: { path: 'inbox', settle: { nanos: 1e7 } } }],
    });
    await page.goto('/triggers');
    const yearly = card('Triggers').getByRole('row', { name: 'yearly/0' });

    await button('Fire now', yearly).click();
    expect(await yearly.locator('time[datetime$="-01-01T02:30:00.000Z"]').count()).toBe(3);
    await expectText('yearly/0', card('Firings'));
    await button('Disable', yearly).press('Enter');
    await expectText('Disabled', yearly);
    await yearly.locator('button:focus:not([aria-disabled])', { hasText: 'Enable' }).waitFor();
    await expectText('broken.csv', card('Files that need you'));
    await button('Reload…').click();
    await confirm('Reload');
    await page.getByRole('dialog').waitFor({ state: 'detached' });
  });

  test('a rollback shows its counts before it removes anything', async () => {
    const output = { table: 'shops', database: 'warehouse.sqlite' };
    const { id } = await rowcall.run({ name: 'load', input: { text: customers(7) }, output });
    const rolledBack = async () =>
      (await rowcall.service(LoadServiceDefinition).listBatches(output)).batches[0].rollbackDate;
    await page.goto(`/runs/${id}`);
    await page.getByRole('link', { name: 'shops' }).click();

    await button('Roll back…').click();
    await expectText('shops', page.getByRole('dialog'));
    await expectText('input.text', page.getByRole('table', { name: 'Loads' }));
    await rowcall.run({ input: { text: customers(1) }, output, ebatch: { eddFile: id } });
    await button('Remove 7 rows').click();
    await expectText('it has 8 rows, not the 7', page.getByRole('dialog'));
    expect(await rolledBack()).toBeUndefined();
    await button('Back').click();
    await button('Roll back…').click();
    await confirm('Remove 8 rows');

    await expectText('Rolled back');
    expect(await rolledBack()).toBeDefined();
  });

  test('an unknown run and a server that cannot be reached are explained', async () => {
    await page.goto('/runs/nope');
    await expectText('nope', page.getByRole('alert'));
    await page.getByRole('link', { name: 'Runs' }).click();
    await page.locator('.card').waitFor();
    await page.context().setOffline(true);

    await expectText('The server cannot be reached. What you see may be out of date.');
  });

  test('a server with users asks who you are, and a viewer can press nothing', async () => {
    await using guarded = new Workspace();
    const served = await serveConsole(guarded);
    await using operator = served.rowcall;
    const { id } = await operator.run({ input: { text: customers(2) } }, { limit: 1 });
    await operator.users.createUser({ name: 'audit', password: 'ländler' });
    await operator.users.deleteUser({ name: 'service' });
    await page.goto(`${served.url}/runs/${id}`);

    await page.getByLabel('User').fill('audit');
    await page.getByLabel('Password').fill('wrong');
    await button('Sign in').click();
    await expectText('is wrong', page.getByRole('alert'));
    await page.getByLabel('Password').fill('ländler');
    await button('Sign in').click();

    await expectText('audit · viewer');
    expect(await button('Restart').isDisabled()).toBe(true);
    expect((await download('Output')).text).toBe(customers(1));
    await button('Sign out').click();
    await page.getByLabel('Password').waitFor();
  });

  test("a run's cost is among its counts", async () => {
    using target = await startTarget();
    const { id } = await rowcall.run({
      input: { text: customers(4) },
      grpc: target.grpc,
      cost: { of: 'score', max: 1500 },
    });

    await page.goto(`/runs/${id}`);

    await expectText('12 of 1,500', card('Progress'));
  });
});
