import { InvalidError } from '#platform/errors';
import { open, prepare } from '../fixtures/targets';
import { LAB_SCHEMA } from './fixtures/lab-server';

// Nothing here is sent, so nothing needs to listen.
const grpc = { address: 'orders.invalid:443', method: 'lab.Lab/EchoOrder' };
const bind = (columns, job = {}) => open({ grpc, ...job }, columns, { descriptorSet: LAB_SCHEMA });

function request(target, ...cells) {
  const described = prepare(target, ...cells).describe();
  return JSON.parse(described.slice(described.indexOf('{')));
}

test('columns match fields however they are spelled', async () => {
  const target = await bind(['Order ID', 'AMOUNT', 'Customer.Full-Name', 'note']);
  expect(request(target, 'A1', '2.5', 'Ada', 'x')).toEqual({
    order_id: 'A1',
    amount: 2.5,
    customer: { full_name: 'Ada' },
  });
  expect(target.shape.mapping).toEqual([
    { field: 'order_id', source: 'column "Order ID"' },
    { field: 'amount', source: 'column "AMOUNT"' },
    { field: 'customer.full_name', source: 'column "Customer.Full-Name"' },
  ]);
});

test('mapping takes columns, starts of columns and templates, which expand once', async () => {
  const target = await bind(['Kunden-Nr', 'Betrag (EUR)', 'First', 'Last', 'customer'], {
    mapping: { 'customer.id': 'Kunden-Nr', amount: 'Betrag*', 'customer.fullName': '{title} {First} {Last}' },
    variables: { title: { value: 'Dr' } },
  });
  expect(request(target, '7', '1', '{Last}', 'Lovelace', 'ignored')).toEqual({
    customer: { id: '7', full_name: 'Dr {Last} Lovelace' },
    amount: 1,
  });
});

test('parameters fill the rest, and are read as a job file writes numbers', async () => {
  const target = await bind(['order_id'], {
    input: { decimalMark: ',' },
    parameters: { amount: '1.500', region: '{zone}-1', password: 'hunter2' },
    variables: { zone: { value: 'EU' } },
  });
  expect(request(target, 'A1')).toEqual({ order_id: 'A1', amount: 1.5, region: 'EU-1', password: '***' });
  expect(JSON.stringify(target.shape.mapping)).not.toContain('hunter2');
});

test('a column outranks a parameter, with a warning that says how to reverse that', async () => {
  const parameters = { region: 'EU' };
  const byColumn = await bind(['order_id', 'region'], { parameters });
  expect(request(byColumn, 'A1', 'US').region).toBe('US');
  expect(byColumn.shape.warnings).toEqual([expect.stringContaining('mapping: {region: ""}')]);

  const byParameter = await bind(['order_id', 'region'], { parameters, mapping: { region: '' } });
  expect(request(byParameter, 'A1', 'US').region).toBe('EU');
});

test('unsent columns beside unset fields get one warning, and either alone gets none', async () => {
  const warnings = async (columns, mapping) => (await bind(columns, { mapping })).shape.warnings;
  expect(await warnings(['order_id', 'total', 'zone'], { password: '' })).toEqual([
    expect.stringContaining('not sent: "total", "zone". Request fields left unset: amount, region, customer.'),
  ]);
  expect(await warnings(['order_id'], {})).toEqual([]);
  expect(await warnings(['order_id', 'amount', 'region', 'customer', 'note'], { password: '' })).toEqual([]);
});

test.each([
  [{ mapping: { amount: 'amout' } }, ['order_id', 'amout']],
  [{ mapping: { amount: '' } }, ['order_id', 'amout']],
  [{ parameters: { amount: '1' } }, ['order_id', 'amout']],
  [{}, ['amount', 'amout']],
])('a near miss is settled by %j with columns %j', async (job, columns) => {
  await expect(bind(columns, job)).resolves.toBeDefined();
});

test.each([
  [['order_id', 'amout'], {}, /"amout" looks like the request field amount.*mapping: \{amount: "amout"\}/],
  [['order_id', 'Amount (EUR)'], {}, '"Amount (EUR)" looks like the request field amount'],
  [['order_id', 'Customer ID'], {}, 'looks like the request field customer.id'],
  [['order_id', 'Order-Id'], {}, 'Both column "order_id" and column "Order-Id"'],
  [['customer', 'customer.id'], {}, 'Both column "customer" and column "customer.id"'],
  [['a', 'b'], { parameters: { region: 'EU' } }, /No column matches.*The columns are: a, b\. The fields are: order_id/],
  [['a'], { mapping: { total: 'a' } }, 'mapping: lab.Order has no field "total". It has: order_id, amount'],
  [['a'], { mapping: { amount: 'b' } }, 'no column matches "b"'],
  [['T1', 'T2'], { mapping: { amount: 'T*' } }, 'more than one column: "T1", "T2"'],
  [['a'], { mapping: { region: '{b}' } }, '{b} is not a column'],
  [['order_id'], { parameters: { zone: 'EU' } }, 'parameters: lab.Order has no field "zone"'],
  [['order_id'], { parameters: { amount: 'lots' } }, /amount.*"lots"/],
  [['order_id'], { parameters: { customer: '{"age": 3}' } }, 'key "age" is unknown'],
  [
    ['order_id'],
    { output: { fields: ['score'] } },
    /no field "score".*fields are: order_id, amount.*columns are: order_id/,
  ],
  [['order_id'], { output: { fields: ['customer.age'] } }, 'no field "customer.age"'],
  [['order_id'], { accept: ['404'] }, 'accept: "404" is not a gRPC error code'],
  [['order_id'], { retry: { on: ['UNAVAILBLE'] } }, 'retry.on: "UNAVAILBLE"'],
  [['order_id'], { grpc: { ...grpc, address: 'http://orders.invalid' } }, 'Write it as host:port'],
  [['order_id'], { grpc: { ...grpc, metadata: { 'a b': 'c' } } }, 'not a valid key'],
  [['order_id'], { grpc: { ...grpc, metadata: { a: '{secret:NOWHERE}' } } }, 'Set ROWCALL_SECRET_NOWHERE'],
])('refuses columns %j with %j', async (columns, job, message) => {
  await expect(bind(columns, job)).rejects.toThrow(InvalidError);
  await expect(bind(columns, job)).rejects.toThrow(message);
});

test('the default output is the columns, then the reply', async () => {
  const { shape } = await bind(['amount', 'Order ID']);
  expect(shape.outputFields).toEqual([
    'amount',
    'Order ID',
    'order_id',
    'reply.amount',
    'region',
    'customer',
    'password',
  ]);
  expect(shape.openEnded).toBe(false);
});

test('an empty reply has blank fields, but a name that is also a column falls back to it', async () => {
  const fields = ['order_id', 'reply.order_id', 'amount', '_code'];
  const target = await bind(['Order ID'], { output: { fields } });
  expect(prepare(target, 'A1').emptyReply('NOT_FOUND').outputs[0][0]).toEqual([
    'A1',
    undefined,
    undefined,
    'NOT_FOUND',
  ]);
});
