import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { connect, Status } from '#sdk';
import { holdCalls } from '../../support/hold';
import { customers, scoredCustomers, startTarget } from '../../support/target';
import { until } from '../../support/until';
import { ROOT, Workspace } from '../../support/workspace';

let home, client, server, work, target;

beforeAll(async () => {
  home = new Workspace();
  cpSync(join(ROOT, 'examples/nightly-orders'), home.path('files'), { recursive: true });
  client = connect((await home.serve('--files', 'files')).address);
  server = ['--server', client.address];
});
beforeEach(async () => {
  target = await startTarget();
  work = new Workspace();
  cpSync(join(ROOT, 'examples/nightly-orders'), work.folder, { recursive: true });
});
afterEach(async () => {
  await work.close();
  target.stop();
});
afterAll(() => Promise.all([client.close(), home.close()]));

const TOTALS = 'country,total\nDE,200\nIT,640\nFR,35\n';

function writeChain() {
  work.write('in.csv', customers(3));
  work.write('chain.json', {
    nodes: [
      { name: 'read', job: { input: { file: 'in.csv' }, output: { file: 'copy.csv' } } },
      { name: 'score', from: ['read'], job: { grpc: target.grpc, output: { file: 'out.csv' } } },
      { name: 'learn', activation: { mode: 'TRAINING' }, job: { input: { file: 'absent.csv' } } },
    ],
  });
}

test('the example runs with no server, and Deactivate leaves only its files', async () => {
  const { code, stderr, json } = await work.rowcall('run', 'workflow.yaml', '--deactivate', '--json');

  expect(code).toBe(0);
  expect(stderr).toMatch(
    /of nightly-orders: all nodes[^]*3 of 3 nodes completed[^]*screen +COMPLETED +5 of 5 rows[^]*Wrote review-20260131.csv/,
  );
  expect(work.read('reports/totals.csv')).toBe(TOTALS);
  const freed = await work.rowcall('output', json.id, '--node', 'review');
  expect(freed).toMatchObject({ code: 2, stderr: expect.stringContaining('freed by Deactivate') });
});

test('a server gets the inputs, and keeps the outputs to download in spite of Deactivate', async () => {
  const { code, json } = await work.rowcall('run', 'workflow.yaml', server, '--deactivate=true', '--json');

  expect(code).toBe(0);
  expect(work.read('reports/totals.csv')).toBe(TOTALS);
  expect(home.has('files/reports/totals.csv')).toBe(false);
  expect((await work.rowcall('output', json.id, server)).stderr).toContain('no single final node');
});

test("--var sets a port's variable for --node, and --save keeps it", async () => {
  const before = work.read('workflow.yaml');
  const flags = ['--node', 'screen', '--var', 'Rules.Limit=100', '--save', '--json'];
  const { json } = await work.rowcall('run', 'workflow.yaml', server, flags);

  expect((await work.rowcall('output', json.id, server)).stdout).toBe('id,country,amount\n3,DE,80\n5,FR,35\n');
  expect(work.read('workflow.yaml')).toBe(before.replace("'10000'", '"100"'));
});

test('check prints the graph, and flags for a job are refused', async () => {
  const { stdout } = await work.rowcall('check', 'workflow.yaml', server);
  const refused = await work.rowcall('run', 'workflow.yaml', '--max-failures', '1', server);

  expect(stdout).toMatch(/^flowchart LR\n[^]*-->\|"suspect"\|[^]*"reports\/totals"/);
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining('--max-failures does not apply') });
});

test('a failed workflow delivers its finished nodes, and goes on when it is run again', async () => {
  writeChain();
  target.before = ({ id }) => id === 2 && Promise.reject({ code: Status.NOT_FOUND, details: 'no such shop' });
  const failed = await work.rowcall('run', 'chain.json', server, '--json');
  expect(failed.code).toBe(1);
  expect([work.has('copy.csv'), work.has('out.csv')]).toEqual([true, false]);

  target.before = () => {};
  work.write('in.csv', customers(4));
  const edited = await work.rowcall('run', 'chain.json', server);
  expect(edited).toMatchObject({ code: 5, stderr: expect.stringContaining('its input has been edited') });

  work.write('in.csv', customers(3));
  const again = await work.rowcall('run', 'chain.json', server, '--json');
  expect(again.json).toMatchObject({ id: failed.json.id, result: 'COMPLETED' });
  expect(work.read('out.csv')).toBe(scoredCustomers(3));
});

test('a dry run takes the rows as far as the first calls, and calls and writes nothing', async () => {
  work.write('in.csv', `${customers(3)}x,Nobody,1\n`);
  work.write('dry.json', {
    deactivate: true,
    nodes: [
      { name: 'read', job: { input: { file: 'in.csv' }, output: { file: 'copy.csv' } } },
      { name: 'score', from: ['read'], job: { grpc: target.grpc, maxFailures: 1, output: { file: 'out.csv' } } },
      { name: 'keep', from: ['score'], job: {} },
      { name: 'reread', after: ['read'], job: { input: { file: 'copy.csv' } } },
    ],
  });

  const { code, stderr, json } = await work.rowcall('run', 'dry.json', '--dry-run', '--json');

  expect([code, ...json.nodes.map(({ state }) => state)]).toEqual([0, 'COMPLETED', 'COMPLETED', 'SKIPPED', 'SKIPPED']);
  expect(stderr).toMatch(/Node score:[^]*Line 2:\n.*"id":"1"[^]*would be rejected:\n +line 5[^]*no results from score/);
  expect([target.calls, work.has('copy.csv'), work.has('out.csv')]).toEqual([[], false, false]);
});

test('a stored workflow is listed among the definitions', async () => {
  await client.definitions.apply({ name: 'stored', nodes: [{ name: 'read', job: { input: { text: customers(1) } } }] });

  expect((await work.rowcall('definitions', server)).stdout).toMatch(/^stored +0$/m);
});

test('rejects and redrive mean the final node', async () => {
  target.before = ({ id }) => id === 2 && Promise.reject({ code: Status.NOT_FOUND, details: 'no such shop' });
  const { id } = await client.run({
    nodes: [
      { name: 'read', job: { input: { text: customers(3) } } },
      { name: 'score', from: ['read'], job: { grpc: target.grpc, maxFailures: 1 } },
    ],
  });
  expect((await work.rowcall('rejects', id, server)).stdout).toContain('no such shop');

  target.before = () => {};
  expect(await work.rowcall('redrive', id, server, '--output', 'out.csv')).toMatchObject({ code: 0 });
  expect(work.read('out.csv')).toBe(scoredCustomers(3));
});

test('a redrive on a server rewrites the files here, also those of later nodes', async () => {
  target.before = ({ id }) => id === 2 && Promise.reject({ code: Status.NOT_FOUND });
  const score = { input: { text: customers(3) }, grpc: target.grpc, maxFailures: 1, rejects: { file: 'left.csv' } };
  work.write('flow.json', {
    nodes: [
      { name: 'last', from: ['copy'], job: { output: { file: 'last-{runId}.csv' } } },
      { name: 'copy', from: ['score'], job: {} },
      { name: 'score', job: score },
    ],
  });
  const { id } = (await work.rowcall('run', 'flow.json', server, '--json')).json;

  target.before = () => {};
  expect(await work.rowcall('redrive', id, 'left.csv', server, '--node', 'score')).toMatchObject({ code: 0 });
  expect(work.read(`last-${id}.csv`)).toBe(scoredCustomers(3));
  expect(work.read('left.csv')).not.toContain('NOT_FOUND');
});

test('the command says that its run is paused, and show says by whom', async () => {
  writeChain();
  const held = holdCalls(target);
  const command = work.start('run', 'chain.json', server, '--fresh', '--correlation-id', 'batch-7');
  await held.reached(1);
  const pausing = client.pause({ correlationId: 'batch-7' });
  const [{ id }] = (await client.scheduler.listRuns({ correlationId: 'batch-7' })).runs;
  await until(
    'the node is pausing',
    async () => (await client.scheduler.listRuns({ parent: id, state: 'PAUSING' })).runs[0],
  );
  await client.run({ input: { text: customers(1) } });
  held.release();
  await pausing;

  await until('the command says so', () => command.stderr.includes('Paused. Waiting'));
  await client.cancel({ id });
  expect(await command.ended).toMatchObject({ code: 3 });
  expect((await work.rowcall('show', id, server)).stdout).toMatch(/Started by +service[^]*Cancelled by +service/);
});

test('apply stores a workflow with its packages and scripts', async () => {
  expect(await work.rowcall('apply', 'workflow.yaml', server)).toMatchObject({ code: 0 });

  const run = await client.run({ input: { text: 'Day\n2026-03-01\n' }, workflow: { name: 'nightly-orders' } });
  expect(run).toMatchObject({ result: 'COMPLETED' });
  expect(home.has('files/review-20260301.csv')).toBe(true);
  expect(home.read('files/reports/totals.csv')).toBe(TOTALS);
});

describe('EagleML', () => {
  function request(parameters) {
    const elements = Object.entries({ StreamName: 'control', ...parameters }).map(
      ([name, value]) => `<taskParameter><name>${name}</name><value>${value}</value></taskParameter>`,
    );
    return `<EagleML eaglemlType="RunTaskRequest"><taskParameters>${elements.join('')}</taskParameters></EagleML>`;
  }
  const send = async (parameters) => (await client.scheduler.runTask({ xml: request(parameters) })).runs;

  /** A workflow with a node of the same name, whose rate limit keeps it running for as long as a test needs. */
  async function startCalling(name) {
    const job = { input: { text: customers(1000) }, grpc: target.grpc, rateLimit: 5 };
    const handle = await client.start({ name, nodes: [{ name, job }] });
    await until('the node calls', () => target.calls.length > 0);
    return handle;
  }

  test('control pauses, resumes and cancels a workflow', async () => {
    const handle = await startCalling('eagle');
    work.write('pause.xml', request({ ActionType: 'PAUSE', PauseWorkflowName: 'eagle' }));

    const { json } = await work.rowcall('control', 'pause.xml', server, '--json');
    expect(json.runs).toMatchObject([{ id: handle.id, state: 'PAUSED' }]);
    expect(await send({ ActionType: 'RESUME', ResumeWorkflowName: 'eagle' })).toMatchObject([{ state: 'RUNNING' }]);
    await send({ ActionType: 'CANCEL', CancelWorkflowName: 'eagle', CancelStreams: 1 });
    expect(await handle.result()).toMatchObject({ result: 'STOPPED' });
  });

  test("a stream is a job's run, not the workflow of the same name", async () => {
    const handle = await startCalling('twin');

    expect(await send({ ActionType: 'CANCEL', CancelStreamName: 'twin' })).toMatchObject([{ parent: handle.id }]);
    expect(await handle.result()).toMatchObject({ result: 'STOPPED' });
  });
});

test('with a server, a file that one node writes cannot be among the inputs of another', async () => {
  for (const file of ['in.csv', 'copy.csv']) work.write(file, customers(1));
  work.write('stale.json', {
    nodes: [
      { name: 'write', job: { input: { file: 'in.csv' }, output: { file: 'copy.csv' } } },
      { name: 'read', after: ['write'], job: { input: { file: 'in.csv', moreFiles: ['copy.csv'] } } },
    ],
  });

  const { stderr } = await work.rowcall('run', 'stale.json', ...server);

  expect(stderr).toContain('copy.csv is written by write');
});
