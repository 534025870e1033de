import { closeTargets, open, prepare, send } from '../fixtures/targets';
import { LAB_SCHEMA, startLab } from './fixtures/lab-server';

let lab;
beforeAll(async () => (lab = await startLab()));
afterAll(() => lab.kill());
afterEach(closeTargets);

function echo(method, columns, fields, conventions = {}) {
  const grpc = { address: `127.0.0.1:${lab.port}`, method: `lab.Lab/${method}` };
  return open({ grpc, output: { fields } }, columns, { descriptorSet: LAB_SCHEMA, conventions });
}

test.each([
  ['text', ' 007 \n', ' 007 \n'],
  ['text', 12, '12'],
  ['small', ' 12.0 ', 12],
  ['small', '-2147483648', -2147483648],
  ['big', '9223372036854775807', '9223372036854775807'],
  ['big', { json: '9007199254740993' }, '9007199254740993'],
  ['unsigned', '18446744073709551615', '18446744073709551615'],
  ['single', '0.1', 0.1],
  ['single', '16777216', 16777216],
  ['real', '1e-3', 0.001],
  ['real', 'NaN', 'NaN'],
  ['flag', 'TRUE', true],
  ['blob', 'aGk', 'aGk='],
  ['tier', 'TIER_GOLD', 'TIER_GOLD'],
  ['tier', 'Rose gold', 'TIER_ROSE_GOLD'],
  ['tier', '1', 'TIER_GOLD'],
  ['tier', '7', 7],
  ['maybe', '0', 0],
  ['wrapped', '0', '0'],
  ['at', '2026-01-31T12:00:00.5+01:00', '2026-01-31T11:00:00.500Z'],
  ['took', '1.5s', '1.500s'],
  ['took', '250ms', '0.250s'],
  ['took', '10m', '600s'],
  ['took', '-1:30:00', '-5400s'],
  ['day', '31.01.2026', { json: '{"year":2026,"month":1,"day":31}' }],
  ['extra', '{"a": [1, "b", null]}', { json: '{"a":[1,"b",null]}' }],
  ['extra.zip', '01234', '01234'],
  ['anything', '[true]', { json: '[true]' }],
  ['anything', 'plain words', 'plain words'],
  ['ids', '[9007199254740993, 2]', { json: '["9007199254740993","2"]' }],
  ['weights', '{"a": 0.3}', { json: '{"a":0.3}' }],
  ['weights.Net', '0.7', 0.7],
])('%s takes %j and gives back %j', async (field, cell, expected) => {
  expect(await send(await echo('EchoSample', [field], [`reply.${field}`]), cell)).toEqual([expected]);
});

test.each([
  ['small', '2147483648', 'outside the range of int32'],
  ['unsigned', '-1', 'outside the range of uint64'],
  ['small', '1.5', '"1.5"'],
  ['single', '1e39', 'too large for a float'],
  ['flag', 'perhaps', '"perhaps"'],
  ['blob', 'not base64!', 'is not base64'],
  ['tier', 'tin', 'not one of TIER_UNSPECIFIED, TIER_GOLD, TIER_ROSE_GOLD'],
  ['took', '90', 'is not a duration'],
  ['ids', '1;2', 'not valid JSON'],
  ['children', '[{"txet": "a"}]', 'key "txet" is unknown'],
])('%s refuses %j, and names the column', async (field, cell, reason) => {
  const target = await echo('EchoSample', ['text', field], []);
  const message = expect.stringContaining(reason);
  expect(() => prepare(target, 'a', cell)).toThrow(expect.objectContaining({ code: 'BAD_VALUE', message }));
  expect(() => prepare(target, 'a', cell)).toThrow(`column "${field}"`);
});

test('empty cells leave fields unset, which a reply shows as zero or blank', async () => {
  const fields = ['text', 'small', 'big', 'flag', 'tier', 'maybe', 'wrapped', 'at', 'ids', 'email'];
  const cells = await send(await echo('EchoSample', fields, fields), '', ' ', '', null, '', '', ' ', '', '', '');
  expect(cells).toEqual([
    '',
    0,
    '0',
    false,
    'TIER_UNSPECIFIED',
    undefined,
    undefined,
    undefined,
    { json: '[]' },
    undefined,
  ]);
});

test('paths reach into a reply, whose floats are short at any depth', async () => {
  const fields = ['children[0].children[0].single as deep', 'children[1].text as none'];
  const target = await echo('EchoSample', ['children'], fields);
  expect(await send(target, '[{"children": [{"single": 0.1}]}]')).toEqual([0.1, undefined]);
});

test('columns may share a oneof, as long as a row fills only one', async () => {
  const target = await echo('EchoSample', ['email', 'phone'], ['email', 'phone']);
  expect(await send(target, '', '555')).toEqual([undefined, '555']);
  expect(() => prepare(target, 'a@example.com', '555')).toThrow(/contact.*email and phone/);
});

test('a column is surveyed for its convention, and read by it', async () => {
  const target = await echo('EchoSample', ['text', 'Real', 'day'], ['real', 'day.month'], {
    Real: { decimalMark: ',' },
    day: { decimalMark: '', dayFirst: true },
  });
  expect(target.shape.typedColumns).toEqual([
    { index: 1, name: 'Real', kind: 'real' },
    { index: 2, name: 'day', kind: 'date' },
  ]);
  expect(await send(target, 'a', '1,234', '03/04/2025')).toEqual([1.234, 4]);
});

test('proto2 needs its required fields, and known enum numbers', async () => {
  await expect(echo('EchoLegacy', ['size'], [])).rejects.toThrow('Nothing fills the required request field id');
  const target = await echo('EchoLegacy', ['id', 'size'], ['id', 'size']);
  expect(await send(target, '0', 'large')).toEqual([0, 'SZ_LARGE']);
  expect(await send(target, '1', '')).toEqual([1, undefined]);
  expect(() => prepare(target, '', 'large')).toThrow(/Legacy\.id.*required/);
  expect(() => prepare(target, '1', '7')).toThrow('not one of SZ_SMALL, SZ_LARGE');
});

test('a wrapper can be the whole request and the whole reply', async () => {
  const target = await echo('EchoText', ['value'], []);
  expect(target.shape.outputFields).toEqual(['value', 'reply.value']);
  expect(await send(target, 'hello')).toEqual(['hello', 'hello']);
});

test('an Any of an unknown type does not fail the call', async () => {
  const target = await echo('EchoSample', ['text'], ['detail.@type']);
  const { handle } = lab;
  // detail { type_url: "x/y.Z" }
  lab.handle = (_, respond) => respond(null, Buffer.from('\xa2\x01\x07\x0a\x05x/y.Z', 'latin1'));
  const cells = await send(target, 'a').finally(() => (lab.handle = handle));
  expect(cells).toEqual(['x/y.Z']);
});
