import { cpSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from '#sdk';
import { holdCalls } from '../../support/hold';
import { customers, startTarget } from '../../support/target';
import { until } from '../../support/until';
import { ROOT, Workspace } from '../../support/workspace';

const ONE_ROW = { text: 'id\n1\n' };
const SHOW_VARIABLES = {
  input: ONE_ROW,
  script: { source: 'export function consume(_: any, ctx: any) { ctx.route({ ...ctx.variables }); }' },
  output: { file: 'variables.jsonl' },
};

let work, client, where;

beforeAll(async () => {
  work = new Workspace();
  work.write('outside.json', { nodes: [{ name: 'a', job: { input: ONE_ROW } }] });
  cpSync(join(ROOT, 'examples'), work.path('files'), { recursive: true });
  const { address } = await work.serve('--files', 'files');
  const [host, port] = address.split(':');
  client = connect(address);
  where = [`/Address=${host}`, `-port=${port}`];
});
afterAll(() => Promise.all([client.close(), work.close()]));

const start = (...args) =>
  work.spawn(process.execPath, join(ROOT, 'services/cli/bin/batch-launcher.js'), where, args.flat());
const launch = (...args) => start(...args).ended;
const seenByScript = () => JSON.parse(work.read('files/variables.jsonl'));
const load = (path, node = '', values = {}) =>
  client.packages.loadPackage({
    launch: { path, node, assignments: Object.entries(values).map(([name, value]) => ({ name, value })) },
  });

test('a script gets each VARIANT in the type it was converted to, also once it has been saved', async () => {
  const table = [
    ['null', null],
    ['True', true],
    ['1', 1],
    ["'1'", '1'],
    ["'null'", 'null'],
    ['', ''],
    ['test', 'test'],
    ["'te''st'", "te'st"],
    ['"test"', '"test"'],
    ['a b c', 'a b c'],
  ];
  const byName = (valueOf) => Object.fromEntries(table.map((row, i) => [`Var${i}`, valueOf(row)]));
  const variables = byName(() => ({ type: 'VARIANT', value: 'old' }));
  work.write('files/variants.json', { variables, nodes: [{ name: 'show', job: SHOW_VARIABLES }] });

  const typed = table.map(([text], i) => `/Var${i}=${text}`);
  for (const args of [[...typed, '/Save'], []]) {
    expect(await launch('/Package=variants.json', args)).toMatchObject({ code: 0 });
    expect(seenByScript()).toEqual(byName(([, value]) => value));
    work.write('files/variables.jsonl', '');
  }
});

describe('with ports', () => {
  beforeAll(() =>
    work.write('files/ports.json', {
      variables: { Port: {}, At: { type: 'DATE_TIME' }, Fixed: { value: 'x', readOnly: true }, Rate: { value: 'own' } },
      nodes: [
        {
          name: 'show',
          ports: {
            Port1: { variables: { Both: { type: 'LOGICAL' }, Rate: { type: 'REAL' } } },
            Port2: { variables: { Both: { type: 'DATE_TIME' } } },
          },
          job: SHOW_VARIABLES,
        },
        { name: 'group', nodes: [{ name: 'inner', job: { input: ONE_ROW, output: { file: 'inner.csv' } } }] },
      ],
    }),
  );

  test('Node runs only that node, with the variables of its ports', async () => {
    const values = ['/Port1.Both=TRUE', '-port2.both=2008-01-02T22:24', '/Rate=4.025E4', '/.Port=80', '/At=22:24'];

    expect(await launch('-package=/ports.json', '-node=show', values)).toMatchObject({ code: 0 });
    expect(seenByScript()).toMatchObject({
      'Port1.Both': true,
      'Port2.Both': '2008-01-02T22:24:00Z',
      Rate: 40250,
      Port: '80',
      At: '22:24',
    });
    expect(work.has('files/inner.csv')).toBe(false);
  });

  test.each([
    ['show', { Both: 'true' }, 'ambiguous: it could be Port1.Both or Port2.Both'],
    ['show', { Nope: '1' }, 'There is no variable "Nope"'],
    ['show', { Rate: '3,14' }, 'Port1.Rate is REAL'],
    ['show', { 'Port1.Deactivate': 'yes' }, 'must be true or false'],
    ['', { 'Port1.Both': 'true' }, 'only when its node is chosen'],
    ['', { Fixed: 'y' }, 'Fixed is read-only'],
  ])('for the node %j, %j is refused', async (node, values, message) => {
    await expect(load('ports.json', node, values)).rejects.toThrow(message);
  });

  test('Deactivate can be set without being declared', async () => {
    const { workflow } = await load('ports.json', 'show', { '.Deactivate': 'True', 'Port2.Deactivate': 'false' });

    expect(workflow.variables.Deactivate.value).toBe('true');
    expect(workflow.nodes[0].ports.Port2.variables.Deactivate.value).toBe('false');
  });

  test.each([
    ['/Node=inner', 'inside the supernode group'],
    ['/UserName=nobody', 'user or password is wrong'],
  ])('%s exits with 2', async (arg, message) => {
    expect(await launch('/Package=ports.json', arg)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message),
    });
  });
});

test("the manual's commands work, with paths relative to each package and made of the given values", async () => {
  const manual = readFileSync(join(ROOT, 'docs/compatibility/batch-launcher.md'), 'utf8');
  for (const [, args] of manual.matchAll(/^BatchLauncher (.*)$/gm))
    expect(await launch(args.split(' '))).toMatchObject({ code: 0 });

  expect(work.read('files/nightly-orders/review-20260201.csv')).toBe('id,country,amount\n2,FR,15000\n');
  expect(work.read('files/nightly-orders/reports/totals.csv')).toBe('country,total\nDE,200\nIT,640\nFR,35\n');
  expect(work.read('files/quantization/workflow.yaml')).toContain('{ file: quantize.ts, model: ');
});

test('a package that is binary, circular or out of bounds is refused', async () => {
  const naming = (file) => ({ nodes: [{ name: 'inner', package: file }] });
  work.write('files/vendor.mgp', 'PK\x03\x04\0\0');
  work.write('files/a.json', naming('sub/b.json'));
  work.write('files/sub/b.json', naming('/a.json'));
  work.write('files/up.json', naming('../outside.json'));
  work.write('files/script.json', { nodes: [{ name: 'a', job: { input: ONE_ROW, script: { file: '../x.ts' } } }] });
  symlinkSync(work.path('outside.json'), work.path('files/link.json'));

  await expect(load('vendor.mgp')).rejects.toThrow('rowcall does not read those');
  await expect(load('a.json')).rejects.toThrow('cycle: a.json → sub/b.json → a.json');
  for (const path of ['/../outside.json', 'up.json', 'script.json', 'link.json'])
    await expect(load(path)).rejects.toThrow("outside the server's --files folder");
});

test('Save writes a model into the package that has its node, and nothing after an error', async () => {
  const outer = `# Outer\nvariables:\n  Fail:   {type: LOGICAL, value: "false"}\n  Note: {value: old}   # free text\nnodes:\n- {name: shared, package: lib/inner.yaml}\n`;
  const inner = `nodes:\n  - name: count\n    job:\n      input: {text: "id\\n1\\n2\\n"}\n      script:\n        file: count.ts # learns\n\n      output: {file: out.csv}\n`;
  work.write('files/outer.yaml', outer);
  work.write('files/lib/inner.yaml', inner);
  work.write(
    'files/lib/count.ts',
    `export function train(_: any, { state }: any) { state.rows = (state.rows ?? 0) + 1; }
     export function consume(_: any, ctx: any) {
       if (ctx.variables.Fail) throw new Error('told to');
       ctx.route(ctx.model);
     }`,
  );
  const files = () => [work.read('files/outer.yaml'), work.read('files/lib/inner.yaml')];

  expect(await launch('/Package=outer.yaml', '/Teach', '/Save', '/Fail=true')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('told to'),
  });
  expect(files()).toEqual([outer, inner]);

  expect(await launch('/Package=outer.yaml', '/Teach', '/Save', '/Deactivate', '/Note=new')).toMatchObject({ code: 0 });
  expect(files()).toEqual([
    outer.replace('old', '"new"'),
    inner.replace('# learns', '# learns\n        model: {"rows": 2}'),
  ]);

  work.write('files/lib/out.csv', '');
  expect(await launch('/Package=outer.yaml')).toMatchObject({ code: 0 });
  expect(work.read('files/lib/out.csv')).toBe('rows\n2\n2\n');
});

test('killing the launcher stops its run, and the next launch is a new one', async () => {
  const target = await startTarget();
  using _ = { [Symbol.dispose]: () => target.stop() };
  work.write('files/calls.json', {
    nodes: [{ name: 'call', job: { input: { text: customers(3) }, grpc: target.grpc } }],
  });
  const held = holdCalls(target);
  const launcher = start('/Package=calls.json');
  await held.reached(1);

  launcher.child.kill('SIGKILL');
  const [{ id }] = (await client.scheduler.listRuns({ name: 'calls' })).runs;
  for await (const { state } of client.handle(id).progress()) if (state !== 'RUNNING') break;
  held.release();
  expect(await client.handle(id).result()).toMatchObject({ result: 'STOPPED' });

  expect(await launch('/Package=calls.json')).toMatchObject({ code: 0 });
  const { runs } = await client.scheduler.listRuns({ name: 'calls' });
  expect(runs.map(({ state }) => state)).toEqual(['COMPLETED', 'STOPPED']);
});

test('a launch is cancelled by its correlation id, and goes on by its run id', async () => {
  const target = await startTarget();
  const held = holdCalls(target);
  work.write('files/named.json', { nodes: [{ name: 'a', job: { input: { text: customers(3) }, grpc: target.grpc } }] });
  const named = ['/Package=named.json', '/runid=night-1', '/CorrelationId=cron-7'];
  const first = start(named);
  const { id } = await until('the run has begun', async () => {
    return (await client.scheduler.listRuns({ correlationId: 'cron-7' })).runs[0];
  });
  for (const mistaken of [id, 'night-1']) {
    const { stderr } = await work.rowcall('cancel', '--correlation-id', mistaken, '--server', client.address);
    expect(stderr).toContain(`Did you mean "rowcall cancel ${id} --server ${client.address}"?`);
  }
  await client.cancel({ correlationId: 'cron-7' });
  held.release();
  expect((await first.ended).code).toBe(3);
  expect(await launch(named)).toMatchObject({ code: 0, stderr: expect.stringContaining(`Continuing run ${id}`) });
  expect(await launch(named)).toMatchObject({ code: 0, stderr: expect.stringContaining('ALREADY_COMPLETE') });
  target.stop();
});

test('a declared variable wins over RunId', async () => {
  const variables = { RunId: { type: 'STRING', value: '' } };
  work.write('files/declared.json', { variables, nodes: [{ name: 'a', job: SHOW_VARIABLES }] });
  await launch('/Package=declared.json', '/RunId=mine');
  expect(seenByScript()).toEqual({ RunId: 'mine' });
});

test('a user with an empty password can launch, and a wrong one is told the parameters', async () => {
  work.write('files/plain.json', { nodes: [{ name: 'a', job: { input: ONE_ROW } }] });
  const asCron = () => launch('/Package=plain.json', '/UserName=cron');
  expect(await asCron()).toMatchObject({ code: 2, stderr: expect.stringContaining('Give /UserName and /Password') });
  await work.rowcall('users', 'add', 'cron', '--role', 'operator', '--empty-password', '--server', client.address);
  expect((await asCron()).code).toBe(0);
});
