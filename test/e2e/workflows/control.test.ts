import Database from 'better-sqlite3';
import { connect } from '#sdk';
import { holdCalls } from '../../support/hold';
import { freePort } from '../../support/ports';
import { onBothStores } from '../../support/stores';
import { customers, scoredCustomers, startTarget } from '../../support/target';
import { until } from '../../support/until';
import { Workspace } from '../../support/workspace';

const states = ({ nodes }) => Object.fromEntries(nodes.map(({ name, state }) => [name, state]));
const stateOf = async (handle) => (await handle.describe()).state;
const ids = ({ calls }) => calls.map(({ id }) => id);

onBothStores((newStore) => {
  let work, client, target, job, workflow;
  beforeAll(async () => {
    work = new Workspace();
    client = connect((await work.serve(await newStore())).address);
  });
  beforeEach(async () => {
    target = await startTarget();
    job = { input: { text: customers(4) }, grpc: target.grpc };
    workflow = {
      nodes: [
        { name: 'first', job },
        { name: 'second', from: ['first'], job: {} },
      ],
    };
  });
  afterEach(() => target.stop());
  afterAll(() => Promise.all([client.close(), work.close()]));

  /** Starts the work, applies the control while its first call is in flight, and lets that call finish. */
  async function controlMidCall(spec, control, options = {}) {
    const held = holdCalls(target);
    const handle = await client.start(spec, options);
    await until('a call is in flight', () => target.inFlight === 1);
    const controlled = control(handle);
    await until('the control is stored', async () => {
      const { state, cancelledBy } = await handle.describe();
      return state !== 'RUNNING' || cancelledBy;
    });
    // Another request through the same services, after which the stop has reached the processor too.
    await client.run({ input: { text: customers(1) } });
    held.release();
    return { handle, controlled: await controlled };
  }

  test.each(['job', 'workflow'])(
    'a %s pauses once its calls are committed, and resumes with none repeated',
    async (kind) => {
      const { handle, controlled } = await controlMidCall({ job, workflow }[kind], (run) => run.pause());
      expect(controlled).toMatchObject({
        state: 'PAUSED',
        result: 'UNSPECIFIED',
        pausedBy: 'service',
        rows: { succeeded: 1 },
      });
      expect(await handle.pause()).toMatchObject({ state: 'PAUSED' });
      const result = handle.result();
      await handle.resume();
      await handle.resume();
      expect(await result).toMatchObject({ result: 'COMPLETED' });
      expect(ids(target)).toEqual([1, 2, 3, 4]);
    },
  );

  test.each(['job', 'workflow'])(
    'a paused %s ends STOPPED when cancelled, or when not resumed in time',
    async (kind) => {
      const spec = { job, workflow }[kind];
      const { handle } = await controlMidCall(spec, (run) => run.pause());
      await handle.cancel();
      expect(await handle.result()).toMatchObject({ result: 'STOPPED', stopCause: 'CANCEL', cancelledBy: 'service' });

      const late = await controlMidCall(spec, (run) => run.pause({ retries: 2, timeout: { nanos: 5e8 } }));
      expect(await late.handle.result()).toMatchObject({
        result: 'STOPPED',
        stopCause: 'OVERDUE_PAUSE',
        message: 'It was not resumed in time.',
      });
    },
  );

  test('a resume that overtakes its pause lets the run go on', async () => {
    const held = holdCalls(target);
    const handle = await client.start(job);
    await until('a call is in flight', () => target.inFlight === 1);
    const paused = handle.pause();
    await until('it is pausing', async () => (await stateOf(handle)) === 'PAUSING');
    await handle.resume();
    await paused;
    held.release();
    expect(await handle.result()).toMatchObject({ result: 'COMPLETED' });
    expect(ids(target)).toEqual([1, 2, 3, 4]);
  });

  test('cancelling a workflow stops its running node, or leaves it to finish', async () => {
    const stopped = await controlMidCall(workflow, (run) => run.cancel());
    expect(states(await stopped.handle.result())).toEqual({ first: 'STOPPED', second: 'SKIPPED' });

    const gentle = await controlMidCall(workflow, (run) => run.cancel({ letFinish: true }));
    const ended = await gentle.handle.result();
    expect([ended.result, states(ended)]).toEqual(['STOPPED', { first: 'COMPLETED', second: 'WAITING' }]);
  });

  test('cancelling one node skips its dependants while other branches finish', async () => {
    workflow.nodes.push({ name: 'aside', job: { input: job.input } });
    const { handle } = await controlMidCall(workflow, (run) => run.cancel({ node: 'first' }));
    const ended = await handle.result();
    expect([ended.result, states(ended)]).toEqual([
      'STOPPED',
      { first: 'STOPPED', second: 'SKIPPED', aside: 'COMPLETED' },
    ]);
  });

  test('runs are selected by correlation id or by name', async () => {
    const held = holdCalls(target);
    const start = (name, correlationId) => client.start({ ...job, name }, { correlationId });
    const [a, b, c] = [await start('x', 'one'), await start('x', 'two'), await start('y', 'two')];
    const selected = async (selector) => (await client.cancel(selector)).map(({ id }) => id).sort();
    expect(await selected({ name: 'x', correlationId: 'two' })).toEqual([b.id]);
    expect(await selected({ correlationId: 'three' })).toEqual([]);
    expect(await selected({ name: 'y' })).toEqual([c.id]);
    held.release();
    expect(await a.result()).toMatchObject({ result: 'COMPLETED', correlationId: 'one' });
    await expect(client.cancel({})).rejects.toThrow('Select runs');
  });

  test("a job's name does not select a workflow's node of that name, nor the node's id the job's triggers", async () => {
    const held = holdCalls(target);
    await client.definitions.apply({ ...job, name: 'first', triggers: [{ cron: { expression: '@yearly' } }] });
    const [other, own] = [await client.start(workflow), await client.start({ ...job, name: 'first' })];
    await held.reached(2);
    for (const control of ['resume', 'cancel'])
      expect(await client[control]({ name: 'first' })).toMatchObject([{ id: own.id }]);
    const node = await until('its node is listed', () => other.node('first').catch(() => undefined));
    expect(await stateOf(node)).toBe('RUNNING');

    expect(await node.cancel({ cancelTriggers: true })).toMatchObject({ state: 'STOPPING' });
    expect(await client.definitions.triggers('first')).toMatchObject([{ enabled: true }]);
    held.release();
    await Promise.all([other.result(), own.result()]);
  });

  test('whichever way controls race with each other and with completion, every run ends and no row is called twice', async () => {
    const races = [
      ['pause', 'resume'],
      ['pause', 'cancel', 'resume'],
      ['cancel'],
      ['pause', 'resume', 'pause', 'resume'],
    ];
    const handles = await Promise.all(
      [job, workflow].flatMap((spec) =>
        races.map(async (controls) => {
          const handle = await client.start(spec);
          await Promise.all(controls.map((control) => handle[control]()));
          await handle.resume();
          return handle;
        }),
      ),
    );
    for (const handle of handles) expect(['COMPLETED', 'STOPPED']).toContain((await handle.result()).result);
    expect(new Set(target.calls.map(({ key }) => key)).size).toBe(target.calls.length);
  });

  test('a pause leaves a cancelled workflow to finish its node', async () => {
    const { handle } = await controlMidCall(workflow, async (run) => [
      await run.cancel({ letFinish: true }),
      await run.pause(),
    ]);
    expect(states(await handle.result())).toEqual({ first: 'COMPLETED', second: 'WAITING' });
  });

  test('a pause survives a restart of the server', async () => {
    await using own = new Workspace();
    const store = await newStore();
    const server = await own.serve(store);
    await using before = connect(server.address);
    const handle = await before.start(workflow, { correlationId: 'c' });
    const paused = await handle.pause();
    server.child.kill('SIGKILL');
    await server.ended;

    await using after = connect((await own.serve(store)).address);
    expect(await stateOf(after.handle(handle.id))).toBe(paused.state);
    await after.resume({ correlationId: 'c' });
    expect(await after.handle(handle.id).result()).toMatchObject({ result: 'COMPLETED' });
    expect(ids(target)).toEqual([1, 2, 3, 4]);
  });
});

test("one command pauses and resumes another's run, which waits meanwhile", async () => {
  await using work = new Workspace();
  using target = await startTarget();
  const held = holdCalls(target);
  work.write('job.json', { input: { text: customers(4) }, grpc: target.grpc, output: { file: 'out.csv' } });
  const run = work.start('run', 'job.json');
  await until('a call is in flight', () => target.inFlight === 1);
  const pausing = work.rowcall('pause', '--name', 'job', '--json');
  await until('it is pausing', async () => (await work.rowcall('runs')).stdout.includes('PAUSING'));
  held.release();
  expect((await pausing).json.runs).toMatchObject([{ state: 'PAUSED' }]);
  expect((await work.rowcall('resume', '--name', 'job')).code).toBe(0);
  expect((await run.ended).code).toBe(0);
  expect(work.read('out.csv')).toBe(scoredCustomers(4));
  expect(ids(target)).toEqual([1, 2, 3, 4]);
});

test('a run whose caller waits through a restart of the server goes on, even if its lease ran out meanwhile', async () => {
  await using work = new Workspace();
  using target = await startTarget();
  const port = String(await freePort());
  const server = await work.serve('--port', port, '--http-port', '0');
  await using client = connect(server.address);
  const held = holdCalls(target);
  const run = client.run({ nodes: [{ name: 'only', job: { input: { text: customers(3) }, grpc: target.grpc } }] });
  await held.reached(1);
  server.child.kill('SIGKILL');
  await server.ended;
  held.release();
  for (const [file, table] of [
    ['scheduler', 'runs'],
    ['executor', 'executions'],
  ]) {
    new Database(work.path(`.rowcall/${file}.db`)).exec(`UPDATE rowcall_${table} SET lease_until = 1`).close();
  }
  await work.serve('--port', port, '--http-port', '0');
  expect(await run).toMatchObject({ result: 'COMPLETED' });
});
