import { DefinitionServiceDefinition, Status } from '#sdk';
import { collect } from '../support/collect';
import { holdCalls } from '../support/hold';
import { customers, startTarget } from '../support/target';
import { until } from '../support/until';
import { describeWithChromium } from './chromium';
import {
  button,
  card,
  chooseFile,
  confirm,
  expectState,
  expectText,
  field,
  loseAnswer,
  page,
  rowcall,
  triggerRow,
  withConsole,
  work,
  writeJobFile,
} from './console-page';

const YEARLY = [{ cron: { expression: '30 2 1 1 *' } }];
const firingsOf = (trigger) => collect(rowcall.definitions.firings({ trigger }));
const refuse =
  (wanted) =>
  ({ id }) => {
    if (id === wanted) throw { code: Status.NOT_FOUND, details: 'no such customer' };
  };

/** A colleague takes these steps while the page's next such request is on its way. */
function overtake(method, ...steps) {
  async function delay(route) {
    for (const step of steps) await step();
    await route.continue();
  }
  return page.route(`**/${method}`, delay, { times: 1 });
}

describeWithChromium('one intention is one action', () => {
  withConsole();

  test('Start after a lost answer and a reload leads to the run that it started', async () => {
    await page.goto('/new');
    await writeJobFile('name: lost\n');
    await chooseFile('shops.csv', customers(3));
    await loseAnswer('scheduler/startRun');
    await button('Start').click();
    await expectText('It is safe to try again', card('Check and start'));
    await page.reload();
    await button('Start').dblclick();

    await expectState('Completed');
    expect((await rowcall.scheduler.listRuns({ name: 'lost' })).runs).toHaveLength(1);
  });

  test('Fire now fires once for a double click, once for a lost answer, and not after a colleague', async () => {
    await rowcall.definitions.apply({ name: 'yearly', input: { text: customers(1) }, triggers: YEARLY });
    await page.goto('/triggers');
    const fire = button('Fire now', triggerRow('yearly/0')).and(page.locator(':not([aria-disabled])'));

    await fire.click();
    await expectText('Fired by service', card('Firings'));
    // However quickly the first half is answered, the browser counts the second as part of the same gesture.
    await fire.dispatchEvent('click', { detail: 2 });
    await loseAnswer('definitions/fireTrigger');
    await fire.click();
    await expectText('It is safe to try again');
    await fire.click();
    await expectText('You fired yearly/0');
    expect(await firingsOf('yearly')).toHaveLength(2);

    await overtake('fireTrigger', () => rowcall.definitions.fire('yearly'));
    await fire.click();
    await expectText('service has fired yearly/0 since you looked');
    expect(await firingsOf('yearly')).toHaveLength(3);
  });

  test('a Reload dialog that has gone stale takes nothing again', async () => {
    work.write('inbox/first.csv', customers(3));
    await rowcall.definitions.apply({
      name: 'inbox',
      triggers: [{ folder: { path: 'inbox', settle: { nanos: 1e7 } } }],
    });
    const completed = (count) =>
      until(
        `${count} firings have completed`,
        async () => (await firingsOf('inbox')).filter(({ state }) => state === 'COMPLETED').length === count,
      );
    await completed(1);
    work.write('inbox/copy.csv', customers(3));
    await page.goto('/triggers');

    await button('Reload…').click();
    await rowcall.definitions.reload('copy.csv');
    await completed(2);
    await confirm('Reload');

    await expectText('since you looked, so it was not reloaded', page.getByRole('dialog'));
    expect(await collect(rowcall.definitions.files({ trigger: 'inbox' }))).toMatchObject([{ rows: 3 }, { rows: 3 }]);
  });

  test('corrections are refused aloud once a colleague has begun a redrive', async () => {
    using target = await startTarget({ before: refuse(2) });
    const { id } = await rowcall.run({ input: { text: customers(3) }, grpc: target.grpc, maxFailures: 1 });
    await page.goto(`/runs/${id}`);
    work.write('fixed.csv', 'id,name,amount,_line\n20,Shop,1,3\n');

    await button('Redrive…').click();
    await field('Corrected rejects').setInputFiles(work.path('fixed.csv'));
    using held = holdCalls(target, () => true);
    await rowcall.scheduler.redriveRun({ id });
    await held.reached(1);
    await confirm('Redrive');

    await expectText('this request and any changes in it were not used', page.getByRole('dialog'));
    held.release();
    expect(await rowcall.handle(id).result()).toMatchObject({ tries: 2 });
  });

  test('Go on is refused if the run has had a try since the form was opened', async () => {
    using target = await startTarget();
    const job = { input: { text: customers(4) }, grpc: target.grpc };
    const { id } = await rowcall.run(job, { limit: 1 });
    await page.goto(`/runs/${id}/edit`);
    await expectText('1 of its 4 rows');
    await rowcall.scheduler.runJob({ job, options: { continueRun: id, limit: 1 } });

    await button('Go on').click();

    await expectText('has started another try');
    expect(target.calls).toHaveLength(2);
  });

  test('a Cancel dialog does not outlast its try', async () => {
    using target = await startTarget();
    using held = holdCalls(target, () => true);
    const { id } = await rowcall.start({ input: { text: customers(1) }, grpc: target.grpc });
    await page.goto(`/runs/${id}`);

    await button('Cancel…').click();
    await page.getByRole('dialog').waitFor();
    held.release();

    await page.getByRole('dialog').waitFor({ state: 'detached' });
    await expectState('Completed');
  });

  test('Resume, Pause and Cancel do not undo what a colleague has done since', async () => {
    using target = await startTarget({
      before() {
        throw { code: Status.RESOURCE_EXHAUSTED, details: 'quota is used up' };
      },
    });
    // A workflow has no new try when it is resumed, so only its revision tells.
    const job = { input: { text: customers(1) }, grpc: target.grpc };
    const handle = await rowcall.start({ name: 'contested', nodes: [{ name: 'score', job }] });
    const runs = { id: handle.id };
    const [pause, resume] = ['pauseRuns', 'resumeRuns'].map((method) => () => rowcall.scheduler[method]({ runs }));
    const expectLeft = async (state, within) => {
      await expectText('since you looked, so it was left as it is', within);
      expect(await handle.describe()).toMatchObject({ state });
    };
    await page.goto(`/runs/${handle.id}`);

    await overtake('pauseRuns', pause, resume);
    await button('Pause').click();
    await expectLeft('RUNNING');
    await pause();
    await page.reload();
    await overtake('resumeRuns', resume, pause);
    await button('Resume').click();
    await expectLeft('PAUSED');

    await button('Cancel…').click();
    await overtake(
      'cancelRuns',
      () => rowcall.scheduler.cancelRuns({ runs }),
      () => handle.result(),
      () => rowcall.scheduler.restartRun(runs),
    );
    await page.route('**/getRun', (route) => route.abort());
    await confirm('Cancel the run');
    await expectLeft('RUNNING', page.getByRole('dialog'));

    const seen = { ...runs, expectedRevision: (await handle.describe()).revision };
    for (const _ of ['first', 'repeated']) await rowcall.scheduler.cancelRuns({ runs: seen });
    expect(await handle.result()).toMatchObject({ state: 'STOPPED' });
  });

  test('a repeated Disable counts once, and Enable does not undo a later Disable', async () => {
    await rowcall.definitions.apply({ name: 'switched', input: { text: customers(1) }, triggers: YEARLY });
    const [enable, disable] = [true, false].map(
      (enabled) => () =>
        rowcall.service(DefinitionServiceDefinition).setTriggerEnabled({ trigger: 'switched', enabled }),
    );
    await page.goto('/triggers');

    await page.route('**/setTriggerEnabled', (route) => route.fetch().then(() => route.continue()), { times: 1 });
    await button('Disable', triggerRow('switched/0')).click();
    await button('Enable', triggerRow('switched/0')).waitFor();
    expect(await page.getByRole('alert').count()).toBe(0);
    await overtake('setTriggerEnabled', enable, disable);
    await button('Enable', triggerRow('switched/0')).click();

    await expectText('Somebody has disabled switched/0 since you looked');
    expect(await rowcall.definitions.triggers('switched')).toMatchObject([{ enabled: false, timesSwitched: 3 }]);
  });

  test('a redrive can make the batches smaller, and the job then says so', async () => {
    using target = await startTarget({ before: () => Promise.reject({ code: Status.NOT_FOUND, details: 'gone' }) });
    const job = { input: { text: customers(2) }, grpc: target.batched, batch: { size: 2 }, maxFailures: 2 };
    const { id } = await rowcall.run(job);
    target.before = () => {};
    await page.goto(`/runs/${id}`);

    await button('Redrive…').click();
    await field('Rows in each call (batch.size)').fill('0.5');
    await confirm('Redrive');
    await expectText('"0.5" is not a whole number');
    await field('Rows in each call (batch.size)').fill('1');
    const earlier = target.calls.length;
    await confirm('Redrive');

    await expectText('Try 2');
    await expectState('Completed');
    expect(target.calls.length - earlier).toBe(2);
    expect((await rowcall.scheduler.getRun({ id })).job.batch.size).toBe(1);
  });

  test('a redrive can raise the cost limit', async () => {
    using target = await startTarget({ before: refuse(1) });
    const cost = { of: 'score', max: 1 };
    const { id } = await rowcall.run({ input: { text: customers(4) }, grpc: target.grpc, maxFailures: 1, cost });
    target.before = () => {};
    await page.goto(`/runs/${id}`);

    await button('Redrive…').click();
    await expectText('No row is called unless you raise the limit');
    await field('Cost limit').fill('1,000');
    await confirm('Redrive');
    await expectText('"1,000" is not a number');
    await field('Cost limit').fill('1000');
    await confirm('Redrive');

    await expectState('Completed');
    await expectText('12 of 1,000', card('Progress'));
  });
});
