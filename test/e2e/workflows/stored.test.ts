import { connect, Status } from '#sdk';
import { collect } from '../../support/collect';
import { holdCalls } from '../../support/hold';
import { onBothStores } from '../../support/stores';
import { customers, scoredCustomers, startTarget } from '../../support/target';
import { until } from '../../support/until';
import { Workspace } from '../../support/workspace';

const ids = ({ calls }) => calls.map(({ id }) => id).sort((a, b) => a - b);

/** Calls the target once, with the workflow's variable Id. */
const onboarding = ({ grpc }) => ({
  name: 'onboard',
  variables: { Id: { type: 'INTEGER', value: '0' } },
  nodes: [{ name: 'call', job: { input: { text: 'region,name\nEU,a\n' }, parameters: { id: '{Id}' }, grpc } }],
});
const perRow = (rows, more = {}) => ({ input: { text: customers(rows) }, workflow: { name: 'onboard' }, ...more });

onBothStores((newStore) => {
  let work, server, client, target;
  beforeAll(async () => {
    work = new Workspace();
    work.write('files/inbox/.keep', '');
    // One worker, which a waiting parent would keep from its children.
    server = await work.serve(await newStore(), '--files', 'files', '--max-partitions', '1');
    client = connect(server.address);
  });
  beforeEach(async () => {
    target = await startTarget();
    await client.definitions.apply(onboarding(target));
  });
  afterEach(() => target.stop());
  afterAll(() => Promise.all([client.close(), work.close()]));

  test('each row has exactly one run, through failure and redrive, and no call timeout', async () => {
    target.before = ({ id }) => (id === 2 ? Promise.reject({ code: Status.INVALID_ARGUMENT }) : undefined);
    const run = await client.run(perRow(4, { partition: { fixedCount: 2 }, maxFailures: 1, timeout: { nanos: 1e6 } }));
    const handle = client.handle(run.id);
    expect(run).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 3, rejected: 1 } });
    expect(await collect(handle.rejects())).toMatchObject([{ id: '2', _code: 'FAILED' }]);

    target.before = () => {};
    await handle.redrive();
    const children = await collect(client.runs({ parent: run.id }));
    expect(children.map(({ state }) => state)).toEqual(Array(4).fill('COMPLETED'));
    expect(new Set((await collect(handle.rows())).map((row) => row.run))).toEqual(
      new Set(children.map(({ id }) => id)),
    );
    expect(ids(target)).toEqual([1, 2, 2, 3, 4]);
  });

  test.each([
    [false, 'STOPPED'],
    [true, 'COMPLETED'],
  ])(
    'a cancel with letFinish %s leaves the running child %s, and a restart goes on with it',
    async (letFinish, state) => {
      const twice = onboarding(target);
      twice.nodes.push({ name: 'then', from: ['call'], job: {} });
      await client.definitions.apply(twice);
      const held = holdCalls(target);
      const options = { runIdentifier: `cancel-${letFinish}` };
      const handle = await client.start(perRow(2), options);
      await held.reached(1);
      await handle.cancel({ letFinish });
      held.release();
      expect(await handle.result()).toMatchObject({
        result: 'STOPPED',
        rows: { succeeded: Number(letFinish), rejected: 0 },
      });
      const [child] = await collect(client.runs({ parent: handle.id }));
      expect(await client.handle(child.id).result()).toMatchObject({ state });

      expect(await client.run(perRow(2), options)).toMatchObject({ result: 'COMPLETED' });
      expect(ids(target)).toEqual([1, 2]);
    },
  );

  test('a pause reaches the workflows that rows have invoked', async () => {
    const twice = onboarding(target);
    twice.nodes.push({ ...twice.nodes[0], name: 'again', after: ['call'] });
    await client.definitions.apply(twice);
    const held = holdCalls(target);
    const handle = await client.start(perRow(2));
    await held.reached(1);
    const paused = handle.pause();
    await until('it is pausing', async () => (await handle.describe()).state === 'PAUSING');
    held.release();
    expect(await paused).toMatchObject({ state: 'PAUSED' });
    expect(await collect(client.runs({ parent: handle.id }))).toMatchObject([{ state: 'PAUSED' }]);
    expect(ids(target)).toEqual([1]);

    await handle.resume();
    expect(await handle.result()).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 2 } });
    expect(ids(target)).toEqual([1, 1, 2, 2]);
  });

  test('an unknown workflow is refused, and one that invokes itself is cut off', async () => {
    await expect(client.run(perRow(1, { workflow: { name: 'none' } }))).rejects.toThrow('no workflow "none"');
    await client.definitions.apply({ name: 'onboard', nodes: [{ name: 'again', job: perRow(1) }] });
    expect(await client.run(perRow(1))).toMatchObject({
      result: 'FAILED',
      message: expect.stringContaining('only 8 deep'),
    });
  });

  test('a watched file feeds a workflow, whose last success is a metric, until its triggers are cancelled', async () => {
    await client.definitions.apply({
      name: 'intake',
      triggers: [{ folder: { path: 'inbox', pattern: '*.csv', settle: { nanos: 1e7 } } }],
      nodes: [
        { name: 'read', job: {} },
        { name: 'score', from: ['read'], job: { grpc: target.grpc, output: { file: '{runId}.csv' } } },
      ],
    });
    const lastSuccess = async () => {
      const metrics = await (await fetch(`${/http:\S+/.exec(server.stdout)[0]}/metrics`)).text();
      return Number(/last_success_timestamp_seconds\{name="intake"\} (\S+)/.exec(metrics)[1]);
    };
    expect(await lastSuccess()).toBe(0);
    work.write('files/inbox/a.csv', customers(3));
    const [run] = await until('the file is done', async () => {
      const runs = await collect(client.runs({ name: 'intake', state: 'COMPLETED' }));
      return runs.length > 0 && runs;
    });
    expect(work.read(`files/${run.id}.csv`)).toBe(scoredCustomers(3));
    expect(await lastSuccess()).toBe(run.endedAt / 1000);

    await client.cancel({ name: 'intake' }, { cancelTriggers: true });
    expect(await client.definitions.triggers('intake')).toMatchObject([{ enabled: false }]);
  });
});

test.each([
  ['SIGINT', [1, 2]],
  ['SIGKILL', [1, 1, 2]],
])('a command that invokes workflows goes on after %s', async (signal, calls) => {
  await using work = new Workspace();
  using target = await startTarget();
  work.write('onboard.json', onboarding(target));
  work.write('job.json', perRow(2));
  await work.rowcall('apply', 'onboard.json');
  const held = holdCalls(target);
  const first = work.start('run', 'job.json');
  await held.reached(1);
  first.child.kill(signal);
  await until('it has taken the signal', () => first.child.signalCode || first.stderr.includes('Stopping'));
  held.release();
  await first.ended;

  expect((await work.rowcall('run', 'job.json')).code).toBe(0);
  expect(ids(target)).toEqual(calls);
});
