import { dirname, join } from 'node:path';
import { create, fromBinary, toBinary } from '@bufbuild/protobuf';
import { BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import { Metadata, status } from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import { ReflectionService } from '@grpc/reflection';
import { GrpcCall } from '#contracts/job';
import { FIXTURES } from '#job/protos/fixtures/oracle';
import { closeTargets, open, send } from '../fixtures/targets';
import { findMethod } from './find-method';
import { LAB_SCHEMA, startLab } from './fixtures/lab-server';
import { reflect } from './reflection';

const { method, registry } = findMethod(LAB_SCHEMA, 'lab.Lab/EchoSample');
const Sample = method.input;

let lab;
beforeEach(async () => (lab = await startLab()));
afterEach(async () => {
  await closeTargets();
  lab.kill();
});

function sample(columns, fields, job = {}, address = `127.0.0.1:${lab.port}`) {
  const grpc = { address, method: 'lab.Lab/EchoSample' };
  return open({ grpc, output: { fields }, ...job }, columns, { descriptorSet: LAB_SCHEMA });
}

const replyWith = (fields) =>
  (lab.handle = (_, respond) => respond(null, Buffer.from(toBinary(Sample, create(Sample, fields)))));
const plain = (cells) => cells.map((cell) => (cell?.json ? JSON.parse(cell.json) : cell));

/** A message of strings and messages, given as pairs of a field's number and its value. */
function wire(...fields) {
  const writer = new BinaryWriter();
  for (const [number, value] of fields) writer.tag(number, WireType.LengthDelimited).bytes(Buffer.from(value));
  return Buffer.from(writer.finish());
}

describe('a request', () => {
  test.each(['He said "no"', 'C:\\new\\table', 'two\nlines', '"},{"text":"x'])(
    'has %j as one value of a template that spells JSON',
    async (text) => {
      const mapping = { children: '[{"text": "{words}", "small": {n}}]', ids: '[{n}]' };
      const target = await sample(['words', 'n'], ['children', 'ids'], { mapping });
      expect(plain(await send(target, text, '7'))).toMatchObject([[{ text, small: 7 }], ['7']]);
      await expect(send(target, text, '7}, {"small": 8')).rejects.toMatchObject({ code: 'BAD_VALUE' });
    },
  );

  test('has lists where mapping has indexes, in which no item takes the place of a blank unasked', async () => {
    const mapping = { 'children[0].text': 'a', 'children[1].text': 'b', 'ids[1]': 'n', 'weights.w[0]': 'n' };
    const strict = await sample(['a', 'b', 'n'], ['children'], { mapping });
    await expect(send(strict, '', 'x', '7')).rejects.toThrow('Field children[0] is blank');
    const target = await sample(['a', 'b', 'n'], ['children', 'ids', 'weights'], { mapping, blanks: 'MOVE_UP' });
    expect(plain(await send(target, '', 'x', '7'))).toMatchObject([[{ text: 'x' }], ['7'], { 'w[0]': 7 }]);
  });

  test('takes the paths of a mask in either case, also inside JSON', async () => {
    let request;
    lab.handle = (call, respond) => respond(null, ((request = fromBinary(Sample, call.request)), call.request));
    const target = await sample(['mask', 'children'], ['text']);
    await send(target, 'full_name, customer.zipCode,address_1', '[{"mask": "order_id,*"}]');
    expect(request).toMatchObject({
      mask: { paths: ['full_name', 'customer.zip_code', 'address_1'] },
      children: [{ mask: { paths: ['order_id', '*'] } }],
    });
  });
});

describe('a reply', () => {
  test('is read although the JSON mapping has no spelling for parts of it', async () => {
    const odd = {
      mask: { paths: ['address_1', 'labels.myKey'] },
      extra: { score: NaN, list: [Infinity, 'a', null] },
      anything: {},
      at: { seconds: 2n ** 50n },
    };
    const rest = { big: 2n ** 60n, single: 0.1, tier: 1, blob: Buffer.from('hi'), weights: { a: 0.5 } };
    const target = await sample(['text'], ['children[0]']);
    replyWith({ children: [rest] });
    const [ordinary] = plain(await send(target, 'a'));
    replyWith({ children: [{ ...odd, ...rest }] });

    expect(plain(await send(target, 'a'))).toEqual([
      {
        ...ordinary,
        mask: 'address_1,labels.myKey',
        extra: { score: 'NaN', list: ['Infinity', 'a', null] },
        anything: null,
        at: { seconds: '1125899906842624', nanos: 0 },
      },
    ]);
  });

  test.each([
    ['a type that nobody knows', 'x/y.Z'],
    ['a payload that is not of its type', 'x/lab.Order'],
  ])('keeps the bytes of an Any with %s', async (_, typeUrl) => {
    replyWith({ detail: { typeUrl, value: Buffer.of(10, 99) } });
    expect(plain(await send(await sample(['text'], ['detail']), 'a'))).toEqual([{ '@type': typeUrl, value: 'CmM=' }]);
  });

  test('has the fields of an Any whose type only reflection knows', async () => {
    lab.kill();
    const shop = loadSync('shop/common/money.proto', { includeDirs: [FIXTURES], keepCase: true });
    lab = await startLab(0, undefined, (server) => new ReflectionService(shop).addToServer(server));
    expect(registry.getMessage('shop.common.Money')).toBeUndefined();
    replyWith({
      detail: { typeUrl: 'type.googleapis.com/shop.common.Money', value: Buffer.of(9, 5, 0, 0, 0, 0, 0, 0, 0) },
    });

    const target = await sample(['text'], ['detail.minor_units']);
    expect(await Promise.all([send(target, 'a'), send(target, 'b')])).toEqual([['5'], ['5']]);
  });
});

test('an error has its google.rpc details, and one that is damaged does not hide it', async () => {
  const detail = (type, value) => [3, wire([1, `type.googleapis.com/${type}`], [2, value])];
  const metadata = new Metadata();
  metadata.set(
    'grpc-status-details-bin',
    wire(
      detail('google.rpc.BadRequest', wire([1, wire([1, 'email'], [2, 'has no @'])], [1, wire([1, 'age'])])),
      detail('google.rpc.ErrorInfo', wire([1, 'BAD_USER'], [2, 'shop.test'], [3, wire([1, 'limit'], [2, '5'])])),
      detail('google.rpc.Help', Buffer.of(10, 99)),
    ),
  );
  lab.handle = (_, respond) => respond({ code: status.INVALID_ARGUMENT, details: 'invalid', metadata });
  await expect(send(await sample(['text'], []), 'a')).rejects.toThrow(
    'invalid (email: has no @; age; shop.test: BAD_USER, limit: 5; google.rpc.Help)',
  );
});

test('calls are spread over all the addresses of a name, and go on when one is lost', async () => {
  const other = await startLab();
  replyWith({ text: 'first' });
  const target = await sample(['text'], ['text'], {}, `ipv4:127.0.0.1:${lab.port},127.0.0.1:${other.port}`);
  const answeredBy = new Set();
  for (let calls = 0; answeredBy.size < 2 && calls < 500; calls++) answeredBy.add((await send(target, 'second'))[0]);
  other.kill();
  expect(answeredBy).toEqual(new Set(['first', 'second']));

  await Promise.allSettled([send(target, 'second'), send(target, 'second')]);
  expect([await send(target, 'second'), await send(target, 'second')]).toEqual([['first'], ['first']]);
});

test('v1alpha reflection is tried when a proxy answers v1 with UNAVAILABLE', async () => {
  lab.kill();
  const v1 = join(
    dirname(require.resolve('@grpc/reflection/package.json')),
    'build/proto/grpc/reflection/v1/reflection.proto',
  );
  const service = loadSync(v1)['grpc.reflection.v1.ServerReflection'];
  lab = await startLab(0, undefined, (server) => {
    new ReflectionService(loadSync('shop/v1/orders.proto', { includeDirs: [FIXTURES] })).addToServer(server);
    server.removeService(service);
    server.addService(service, {
      ServerReflectionInfo: (stream) => stream.emit('error', { code: status.UNAVAILABLE }),
    });
  });
  const call = GrpcCall.create({ address: `127.0.0.1:${lab.port}`, method: 'shop.v1.Orders/Place' });
  expect(findMethod(await reflect(call, new Map(), 5000), call.method).method.name).toBe('Place');
});
