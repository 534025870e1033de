import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { fromBinary, fromJson, toBinary, toJson } from '@bufbuild/protobuf';
import { FileDescriptorProtoSchema, FileDescriptorSetSchema } from '@bufbuild/protobuf/wkt';
import { Server, ServerCredentials, status } from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import { ReflectionService } from '@grpc/reflection';
import { GrpcCall } from '#contracts/job';
import { InvalidError } from '#platform/errors';
import { messagesOf } from '#job/protos/declarations';
import { behaviourOf, bufBuild, FIXTURES } from '#job/protos/fixtures/oracle';
import { findMethod } from './find-method';
import { reflect } from './reflection';

const PLACE = 'shop.v1.Orders/Place';
const orders = bufBuild('shop/v1/orders.proto');

const servers = [];
afterEach(() => servers.splice(0).forEach((server) => server.forceShutdown()));

async function serve(setUp) {
  const server = new Server();
  servers.push(server);
  setUp(server);
  return `127.0.0.1:${await promisify(server.bindAsync.bind(server))('127.0.0.1:0', ServerCredentials.createInsecure())}`;
}

function nodeServer(file, options) {
  const definition = loadSync(file, { includeDirs: [FIXTURES], ...options });
  return serve((server) => new ReflectionService(definition).addToServer(server));
}

function reflectionServer(version, ServerReflectionInfo) {
  const protos = join(dirname(require.resolve('@grpc/reflection/package.json')), 'build/proto');
  const definition = loadSync(join(protos, `grpc/reflection/${version}/reflection.proto`));
  const service = definition[`grpc.reflection.${version}.ServerReflection`];
  return serve((server) => server.addService(service, { ServerReflectionInfo }));
}

/** Serves a compiler's descriptors one file at a time, after `edit` has changed them. */
function oneFileAtATime(version, edit = () => {}) {
  const files = fromBinary(FileDescriptorSetSchema, orders).file;
  edit(files);
  const defines = (file, symbol) =>
    [...file.service, ...file.messageType].some(({ name }) => `${file.package}.${name}` === symbol);

  return reflectionServer(version, (stream) => {
    stream.on('end', () => stream.end());
    stream.on('data', ({ fileByFilename, fileContainingSymbol }) => {
      const file = files.find((each) => each.name === fileByFilename || defines(each, fileContainingSymbol));
      stream.write(
        file
          ? { fileDescriptorResponse: { fileDescriptorProto: [toBinary(FileDescriptorProtoSchema, file)] } }
          : { errorResponse: { errorCode: status.NOT_FOUND } },
      );
    });
  });
}

const named = (files, name) => files.find((file) => file.name === name);

function ask(address, { timeoutMs = 10_000, ...call } = {}) {
  return reflect(GrpcCall.fromPartial({ address, method: PLACE, ...call }), new Map(), timeoutMs);
}

describe('a Node server', () => {
  test.each([true, false])('with keepCase %s describes what a compiler would', async (keepCase) => {
    const address = await nodeServer('shop/v1/orders.proto', { keepCase });
    expect(behaviourOf(await ask(address))).toEqual(behaviourOf(orders));
  });

  test('gives well-known types their JSON forms', async () => {
    const { method, registry } = findMethod(await ask(await nodeServer('shop/v1/orders.proto')), PLACE);
    const json = {
      placedAt: '2026-01-31T08:00:00Z',
      details: { gift: true, tags: ['a', null] },
      points: '9007199254740993',
      attachment: { '@type': 'type.googleapis.com/google.protobuf.Duration', value: '90s' },
    };
    const bytes = toBinary(method.input, fromJson(method.input, json, { registry }));
    expect(toJson(method.input, fromBinary(method.input, bytes), { registry })).toEqual(json);
  });

  test('is sent the zeros of a proto2 message', async () => {
    const name = 'Legacy/Count';
    const { method } = findMethod(await ask(await nodeServer('legacy.proto'), { method: name }), name);
    const { input: compiled } = findMethod(bufBuild('legacy.proto'), name).method;
    const json = { shard: 0, page_size: 0, order: 'DESCENDING', loose: [1, 2], tight: [3, 4] };
    expect(toBinary(method.input, fromJson(method.input, json))).toEqual(toBinary(compiled, fromJson(compiled, json)));
  });

  test('lists its services when asked for another', async () => {
    const asking = ask(await nodeServer('shop/v1/orders.proto'), { method: 'shop.Orders/Place' });
    await expect(asking).rejects.toThrow(InvalidError);
    await expect(asking).rejects.toThrow('has no service "shop.Orders". Its services: shop.v1.Orders.');
  });
});

describe('a server that sends one file at a time', () => {
  test.each(['v1', 'v1alpha'])('is asked for the imports over %s', async (version) => {
    expect(behaviourOf(await ask(await oneFileAtATime(version)))).toEqual(behaviourOf(orders));
  });

  test.each([
    [
      'leaves out JSON names',
      (files) => files.flatMap(messagesOf).forEach(({ field }) => field.forEach((each) => (each.jsonName = ''))),
    ],
    ['lacks a file of options', (files) => named(files, 'shop/v1/orders.proto').dependency.push('gogo.proto')],
    ['knows an import by another path', (files) => (named(files, 'shop/common/money.proto').name = 'money.proto')],
  ])('is understood when it %s', async (_, edit) => {
    expect(behaviourOf(await ask(await oneFileAtATime('v1', edit)))).toEqual(behaviourOf(orders));
  });

  test('may lack a type that the service does not use', async () => {
    const address = await oneFileAtATime('v1', (files) => {
      named(files, 'shop/v1/item.proto').messageType.push(
        fromJson(FileDescriptorProtoSchema, {
          messageType: [{ name: 'Unused', field: [{ name: 'gone', number: 1, typeName: '.lost.Type' }] }],
        }).messageType[0],
      );
    });
    expect(behaviourOf(await ask(address))).toEqual(behaviourOf(orders));
  });

  test('must have the types that it does use', async () => {
    const address = await oneFileAtATime('v1', (files) => (named(files, 'shop/common/money.proto').messageType = []));
    await expect(ask(address)).rejects.toThrow('lacks shop.common.Money. Set grpc.proto');
  });
});

describe('a server that cannot be asked', () => {
  test('has no reflection', async () => {
    const asking = ask(await serve(() => {}));
    await expect(asking).rejects.toThrow(InvalidError);
    await expect(asking).rejects.toThrow('has no reflection service. Set grpc.proto');
  });

  test('is down', async () => {
    const address = await serve(() => {});
    await new Promise((resolve) => servers.pop().tryShutdown(resolve));
    await expect(ask(address)).rejects.toMatchObject({
      kind: 'unavailable',
      message: `The server at ${address} cannot be reached: connection refused. Is it running?`,
    });
  });

  test('does not speak TLS', async () => {
    await expect(ask(await serve(() => {}), { tls: {} })).rejects.toMatchObject({
      kind: 'unavailable',
      message: expect.stringContaining('grpc.tls'),
    });
  });

  test('never answers', async () => {
    const address = await reflectionServer('v1', () => {});
    await expect(ask(address, { timeoutMs: 50 })).rejects.toMatchObject({ kind: 'timeout' });
  });

  test('hangs up without an answer', async () => {
    const address = await reflectionServer('v1', (stream) => stream.end());
    await expect(ask(address)).rejects.toThrow('closed the stream without an answer');
  });

  test('refuses a token, and echoes it', async () => {
    process.env.ROWCALL_SECRET_REFLECTION = 'swordfish-1234';
    const address = await reflectionServer('v1', (stream) => {
      const details = `bad token: ${stream.metadata.get('authorization')[0]}`;
      stream.emit('error', { code: status.UNAUTHENTICATED, details });
    });

    const error = await ask(address, { metadata: { authorization: 'Bearer {secret:REFLECTION}' } }).catch((e) => e);
    delete process.env.ROWCALL_SECRET_REFLECTION;

    expect(error).toMatchObject({ kind: 'unauthenticated', message: expect.stringContaining('bad token: Bearer') });
    expect(error.message).not.toContain('swordfish');
  });
});
