import { once } from 'node:events';
import { createServer } from 'node:https';
import { ServerCredentials } from '@grpc/grpc-js';
import { generate } from 'selfsigned';
import { Tls } from '#contracts/job';
import { LAB_SCHEMA, startLab } from './grpc/fixtures/lab-server';
import { closeTargets, open, send } from './fixtures/targets';
import { CallError } from '../targets/target';
import { secureContextFor } from '../secrets/tls';

async function identity(name) {
  const { cert, private: key } = await generate([{ name: 'commonName', value: name }], {
    keyType: 'ec',
    algorithm: 'sha256',
    extensions: [{ name: 'subjectAltName', altNames: [{ type: 2, value: 'localhost' }] }],
  });
  return { cert, key };
}

let server, client, stranger;
beforeAll(async () => ([server, client, stranger] = await Promise.all(['server', 'client', 'stranger'].map(identity))));
afterEach(closeTargets);

const output = { fields: ['order_id'] };

async function grpcService(mutual) {
  const pair = { cert_chain: Buffer.from(server.cert), private_key: Buffer.from(server.key) };
  const lab = await startLab(0, ServerCredentials.createSsl(Buffer.from(client.cert), [pair], mutual));
  const grpc = { address: `localhost:${lab.port}`, method: 'lab.Lab/EchoOrder' };
  return {
    target: (tls) => open({ grpc: { ...grpc, tls }, output }, ['order_id'], { descriptorSet: LAB_SCHEMA }),
    stop: () => lab.kill(),
  };
}

async function httpService(mutual) {
  const https = createServer({ ...server, ca: client.cert, requestCert: mutual }, (request, response) =>
    request.pipe(response),
  );
  await once(https.listen(0, '127.0.0.1'), 'listening');
  const http = { url: `https://localhost:${https.address().port}`, method: 'POST' };
  return {
    target: (tls) => open({ http: { ...http, tls }, output }, ['order_id']),
    stop: () => https.close().closeAllConnections(),
  };
}

describe.each([
  ['gRPC', grpcService],
  ['HTTP', httpService],
])('%s', (_, start) => {
  let service;
  afterEach(() => service.stop());

  test('trusts the roots that the job gives, and no others', async () => {
    service = await start(false);
    expect(await send(await service.target({ ca: server.cert }), 'A1')).toEqual(['A1']);
    await expect(send(await service.target({}), 'A1')).rejects.toMatchObject({ kind: 'misconfigured' });
  });

  test('shows a client certificate, whose key may be a secret', async () => {
    service = await start(true);
    process.env.ROWCALL_SECRET_CLIENT_KEY = client.key;
    const target = await service.target({ ca: server.cert, cert: client.cert, key: '{secret:CLIENT_KEY}' });
    expect(await send(target, 'A1')).toEqual(['A1']);

    // In TLS 1.3 the refusal comes after the handshake, and can look like any lost connection.
    const kind = expect.stringMatching(/misconfigured|unsent|unanswered/);
    await expect(send(await service.target({ ca: server.cert }), 'A1')).rejects.toMatchObject({ kind });
  });

  test('reads a refused certificate again, and waits out a rotation that is half done', async () => {
    service = await start(true);
    Object.assign(process.env, { ROWCALL_SECRET_CERT: stranger.cert, ROWCALL_SECRET_KEY: stranger.key });
    const target = await service.target({ ca: server.cert, cert: '{secret:CERT}', key: '{secret:KEY}' });

    process.env.ROWCALL_SECRET_CERT = client.cert;
    await expect(send(target, 'A1')).rejects.toBeInstanceOf(CallError);
    process.env.ROWCALL_SECRET_KEY = client.key;
    const kind = expect.stringMatching(/unauthenticated|unsent|unanswered/);
    await expect(send(target, 'A1')).rejects.toMatchObject({ kind });
    expect(await send(target, 'A1')).toEqual(['A1']);
  });

  test('reads its roots again before it gives up on a server', async () => {
    service = await start(false);
    process.env.ROWCALL_SECRET_ROOTS = stranger.cert;
    const target = await service.target({ ca: '{secret:ROOTS}' });

    process.env.ROWCALL_SECRET_ROOTS = server.cert;
    await expect(send(target, 'A1')).rejects.toMatchObject({ kind: 'unauthenticated' });
    expect(await send(target, 'A1')).toEqual(['A1']);
  });
});

test('settings that cannot work are refused before any call', () => {
  const check = (tls) => () => secureContextFor(Tls.fromPartial(tls), 'grpc.tls');
  expect(check({ ca: 'roots' })).toThrow('grpc.tls.ca is not in PEM format');
  expect(check({ cert: client.cert })).toThrow('needs both cert and key');
  expect(check({ cert: client.cert, key: server.key })).toThrow('grpc.tls cannot be used');
});
