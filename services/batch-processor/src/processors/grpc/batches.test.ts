import { closeTargets, open, prepareBatch, sendBatch } from '../fixtures/targets';
import { LAB_SCHEMA, startLab } from './fixtures/lab-server';

let lab, echo;
beforeAll(async () => (echo = (lab = await startLab()).handle));
afterAll(() => lab.kill());
afterEach(() => {
  lab.handle = echo;
  return closeTargets();
});

function batched(method, columns, { grpc = {}, batch = {}, ...job } = {}) {
  const call = { address: `127.0.0.1:${lab.port}`, method: `lab.Lab/${method}`, ...grpc };
  return open({ grpc: call, batch, ...job }, columns, { descriptorSet: LAB_SCHEMA });
}

const list = (name) => ({ field: name, results: name });
const column = (...cells) => cells.map((cell) => [cell]);
const bodyOf = (target, rows) => JSON.parse(/{.*}/.exec(prepareBatch(target, rows).describe())[0]);

test('the only repeated fields need no naming, and mapping and output refer to one element', async () => {
  const job = { mapping: { 'customer.id': 'who' }, output: { fields: ['who', 'customer.id', '_code'] } };
  expect(await sendBatch(await batched('EchoOrders', ['who'], job), column('007', '8'))).toEqual([
    ['007', '7', 'OK'],
    ['8', '8', 'OK'],
  ]);
});

test('a list may lie inside a message, beside fields of its own', async () => {
  const job = { batch: list('page.samples'), parameters: { 'page.number': '2' }, output: { fields: ['single'] } };
  const target = await batched('EchoLists', ['single'], job);
  expect(bodyOf(target, column('0.1', ''))).toEqual({ page: { number: 2, samples: [{ single: 0.1 }, {}] } });
  expect(await sendBatch(target, column('0.1', ''))).toEqual(column(0.1, 0));
});

test.each([
  ['ids', ['9007199254740993', '0'], ['9007199254740993', '0']],
  ['words', ['a', '', null], ['a', '', '']],
  ['times', ['2026-01-31T12:00:00+01:00'], ['2026-01-31T11:00:00Z']],
])('the single values of %s go by the name of their list', async (name, cells, results) => {
  const target = await batched('EchoLists', ['value'], { batch: list(name), mapping: { [name]: 'value' } });
  expect(target.shape.outputFields).toEqual(['value', name]);
  expect(await sendBatch(target, column(...cells))).toEqual(cells.map((cell, at) => [cell, results[at]]));
});

test('a Struct item takes every column', async () => {
  const target = await batched('EchoLists', ['zip'], { batch: list('records'), output: { fields: ['records.zip'] } });
  expect(await sendBatch(target, column('01234', '9'))).toEqual(column('01234', '9'));
});

test('a parameter fills the request before the item, and mapping the item before the request', async () => {
  const variables = { zone: { value: 'north' } };
  const bodyWith = async (job) => bodyOf(await batched('EchoOrders', ['order_id'], { variables, ...job }), [['A']]);
  expect(await bodyWith({ parameters: { region: 'EU', amount: '1' } })).toEqual({
    region: 'EU',
    orders: [{ order_id: 'A', amount: 1 }],
  });
  expect(await bodyWith({ parameters: { 'orders.region': 'EU' } })).toEqual({
    orders: [{ order_id: 'A', region: 'EU' }],
  });
  expect(await bodyWith({ mapping: { region: '{zone}', tenant: '{zone}' } })).toEqual({
    tenant: 'north',
    orders: [{ order_id: 'A', region: 'north' }],
  });
});

test('rows that cannot be sent are left out, each with its own reason', async () => {
  const target = await batched('EchoLists', ['ids'], { batch: list('ids'), output: { fields: ['ids'] } });
  const rows = [['1'], ['two'], ['3', 'extra'], [''], ['5']].map((cells, at) => ({ number: at + 1, line: at, cells }));
  const { call, unfit } = target.prepare(rows);

  expect(unfit.map(({ row, error }) => `${row.number} ${error.code} ${error.message}`)).toEqual([
    expect.stringMatching(/^2 BAD_VALUE .*"two"/),
    expect.stringMatching(/^3 BAD_ROW .*"extra"/),
    expect.stringMatching(/^4 BAD_VALUE .*is empty/),
  ]);
  expect(call.rows).toEqual([rows[0], rows[4]]);
  expect((await call.send('k')).outputs.flat()).toEqual(column('1', '5'));
  expect(target.prepare(rows.slice(1, 4)).call).toBeUndefined();
});

test('a reply with no list is given to every row, if it is Empty or the job says so', async () => {
  expect(await sendBatch(await batched('DropOrders', ['order_id']), column('A', 'B'))).toEqual(column('A', 'B'));
  const job = { batch: { results: '' }, parameters: { tenant: 'acme' }, output: { fields: ['tenant'] } };
  expect(await sendBatch(await batched('EchoOrders', ['order_id'], job), column('A', 'B'))).toEqual(
    column('acme', 'acme'),
  );
});

test.each([
  [0, '0 results for 2 rows'],
  [2, '4 results for 2 rows'],
])('a reply that repeats its request %i times is a fault of the service', async (times, lengths) => {
  lab.handle = ({ request }, respond) => respond(null, Buffer.concat(Array(times).fill(request)));
  await expect(sendBatch(await batched('EchoOrders', ['order_id']), column('A', 'B'))).rejects.toMatchObject({
    kind: 'misconfigured',
    message: expect.stringContaining(lengths),
  });
});

test('an oversized batch says how to make it smaller', async () => {
  const large = 'x'.repeat(3 << 20);
  await expect(sendBatch(await batched('EchoOrders', ['order_id']), column(large, large))).rejects.toThrow(
    /larger than max.*2 rows are too many for one call: lower batch\.size/,
  );
});

test('a job that lacks batch is told of it, if its columns fit the elements of a list', async () => {
  const advice = 'To send each row as an element of orders, set batch: {field: orders}.';
  const plain = (columns) => batched('EchoOrders', columns, { batch: null });

  await expect(plain(['order_id'])).rejects.toThrow(advice);
  expect((await plain(['order_id', 'tenant'])).shape.warnings).toEqual([expect.stringContaining(advice)]);
  await expect(plain(['colour'])).rejects.toThrow(/{FIELD: COLUMN}\.$/);
});

test('a sample shows the first rows, with secrets masked', async () => {
  process.env.ROWCALL_SECRET_TENANT = 'hidden-tenant';
  const target = await batched('EchoLists', ['ids'], {
    batch: list('ids'),
    parameters: { words: '["{secret:TENANT}"]' },
  });
  const call = prepareBatch(target, column('1', '2', '3', '4', '5'));
  expect(call.describe()).toMatch(/ {"words":"\*\*\*","ids":\["1","2","3"]} and 2 more rows$/);
  expect((await call.send('k')).describe()).toBe('OK [{"ids":"1"},{"ids":"2"},{"ids":"3"}] and 2 more rows');
});

test.each([
  ['EchoOrders', { batch: { field: 'tenant' } }, '"tenant" is not a repeated field of lab.Orders. Those are: orders.'],
  ['EchoOrders', { batch: { results: 'answers' } }, /batch\.results: "answers" .* set batch\.results to ""/],
  ['EchoOrder', {}, 'batch.field: lab.Order has no repeated field.'],
  ['EchoLists', {}, /batch\.field: .*ids, words, times, records, page\.samples/],
  ['EchoLists', { batch: { field: 'ids' } }, 'batch.results: it must name'],
  ['EchoLists', { batch: list('ids'), mapping: { ids: '' } }, 'Nothing fills the items of ids'],
  ['EchoOrders', { grpc: { metadata: { who: '{tenant}' } } }, 'grpc.metadata.who names the column "tenant"'],
  ['EchoOrders', { mapping: { tenant: 'order_id' } }, 'mapping.tenant names the column "order_id"'],
  ['EchoOrders', {}, 'Column "tenant" matches the request field tenant, which is sent once for a whole batch'],
  ['EchoLists', { batch: list('ids'), mapping: { ids: 'tenant' }, parameters: { 'page.number': 'x' } }, 'page.number'],
])('%s with %j is refused', async (method, job, message) => {
  await expect(batched(method, ['order_id', 'tenant'], job)).rejects.toThrow(message);
});
