import { startRowcall } from 'rowcall/testing';
import { holdCalls } from '../../support/hold';
import { customers, scoredCustomers, startTarget, TARGET_PROTO } from '../../support/target';
import { until } from '../../support/until';
import { Workspace } from '../../support/workspace';

let server, work, target;

beforeAll(async () => (server = await startRowcall()));
beforeEach(async () => {
  target = await startTarget({ reflection: false });
  work = new Workspace();
  work.env.ROWCALL_SERVER = server.address;
  work.write('in.csv', customers(5));
});
afterEach(async () => {
  await work.close();
  target.stop();
});
afterAll(() => server.close());

const jobFlags = () => [
  '--input',
  'in.csv',
  '--grpc',
  `${target.grpc.address}/${target.grpc.method}`,
  '--proto',
  TARGET_PROTO,
];

test('run uploads the input and the schema, downloads the output, and makes no store here', async () => {
  const { code } = await work.rowcall('run', jobFlags(), '--output', 'out.csv', '--partitions', '2');

  expect(code).toBe(0);
  expect(work.read('out.csv')).toBe(scoredCustomers(5));
  expect(work.has('.rowcall')).toBe(false);
});

test('a detached run outlives the command, and output prints it in part or whole', async () => {
  using held = holdCalls(target, ({ id }) => id === 4);

  const { code, json } = await work.rowcall('run', jobFlags(), '--detach', '--json');
  expect({ code, json }).toMatchObject({ code: 0, json: { state: 'RUNNING', rows: { total: '5' } } });

  const handle = server.handle(json.id);
  await until('three rows are committed', async () => (await handle.describe()).rows.succeeded === 3);
  expect(await work.rowcall('output', json.id)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--partial'),
  });
  expect((await work.rowcall('output', json.id, '--partial')).stdout).toBe(scoredCustomers(3));

  held.release();
  await handle.result();
  expect((await work.rowcall('output', json.id.slice(0, 8))).stdout).toBe(scoredCustomers(5));
});

test('runs and show describe a run, with its credentials masked', async () => {
  using reflecting = await startTarget();
  const grpc = { ...reflecting.grpc, metadata: { authorization: 'Bearer hunter2' } };
  const { id } = await server.run({ name: 'listed', input: { text: customers(2) }, grpc });

  const listed = await work.rowcall('runs', '--name', 'listed');
  expect(listed.stdout).toMatch(new RegExp(`^ID +JOB +STATE.*\n${id} +listed +COMPLETED +2 +2 +0 .*\n$`));

  const shown = await work.rowcall('show', id);
  expect(shown.stdout).toMatch(/COMPLETED.*2 of 2 rows succeeded[^]*test\.v1\.Target\/Score/);
  expect(shown.stdout).not.toContain('hunter2');
});

test('show refuses a run that does not exist', async () => {
  expect(await work.rowcall('show', 'nope')).toMatchObject({ code: 2, stderr: 'rowcall: There is no run "nope".\n' });
});

test('check shows the mapping, and calls nothing', async () => {
  const { code, stdout } = await work.rowcall('check', jobFlags());

  expect(code).toBe(0);
  expect(stdout).toMatch(/valid.*5 rows[^]*amount +← column "amount"/);
  expect(stdout).toContain('Output fields: id, name, amount, score, tier, flagged');
  expect(target.calls).toEqual([]);
});

test('inspect shows how a file is read', async () => {
  work.write('export.csv', 'Monthly export\r\n\r\nid;amount\r\n1;2,50\r\n2;3,75\r\n');

  const { json } = await work.rowcall('inspect', 'export.csv', '--json');

  expect(json.dataset).toMatchObject({
    fields: ['id', 'amount'],
    rows: '2',
    layout: { delimiter: ';', headerLine: 3 },
  });
  expect(json.firstRows[0]).toEqual({ line: '4', file: '', json: '{"id":"1","amount":"2,50"}' });
});
