import { setImmediate as nextTurn } from 'node:timers/promises';
import { Metadata, status } from '@grpc/grpc-js';
import { GrpcCall } from '#contracts/job';
import { closeTargets, open, prepare, send } from '../fixtures/targets';
import { withSilentPort } from '../fixtures/silent-port';
import { staticMetadata } from './channel';
import { LAB_SCHEMA, startLab } from './fixtures/lab-server';

let lab;
beforeEach(async () => (lab = await startLab()));
afterEach(async () => {
  await closeTargets();
  lab.kill();
});

function orders({ grpc = {}, ...job } = {}) {
  const call = { address: `127.0.0.1:${lab.port}`, method: 'lab.Lab/EchoOrder', ...grpc };
  return open({ grpc: call, output: { fields: ['order_id', '_code'] }, ...job }, ['order_id', 'tenant'], {
    descriptorSet: LAB_SCHEMA,
  });
}

test('a call carries its idempotency key and metadata', async () => {
  let seen;
  lab.handle = (call, respond) => {
    seen = call.metadata.getMap();
    respond(null, call.request);
  };
  const target = await orders({ grpc: { metadata: { 'X-Tenant': '{tenant}', authorization: 'Bearer literal' } } });

  expect(await send(target, 'A1', 'acme')).toEqual(['A1', 'OK']);
  expect(seen).toMatchObject({ 'idempotency-key': 'key-1', 'x-tenant': 'acme', authorization: 'Bearer literal' });
  expect(prepare(target, 'A1', 'acme').describe()).toBe(
    `127.0.0.1:${lab.port}/lab.Lab/EchoOrder [x-tenant: acme] [authorization: ***] {"order_id":"A1"}`,
  );
  expect(() => prepare(target, 'A1', 'a\nb')).toThrow(expect.objectContaining({ code: 'BAD_VALUE' }));
});

test('static metadata leaves out the entries that name a column', () => {
  process.env.ROWCALL_SECRET_STATIC = 'static-value';
  const call = GrpcCall.fromPartial({ metadata: { a: '{zone}/{secret:STATIC}', b: '{tenant}' } });
  expect(staticMetadata(call, new Map([['zone', 'EU']])).getMap()).toEqual({ a: 'EU/static-value' });
});

test.each([
  ['NOT_FOUND', undefined, 'refused', undefined],
  ['PERMISSION_DENIED', undefined, 'forbidden', undefined],
  ['INTERNAL', undefined, 'serverError', undefined],
  ['ABORTED', undefined, 'unavailable', undefined],
  ['UNAUTHENTICATED', undefined, 'unauthenticated', undefined],
  ['UNIMPLEMENTED', undefined, 'misconfigured', undefined],
  ['CANCELLED', undefined, 'unanswered', undefined],
  ['DEADLINE_EXCEEDED', undefined, 'timeout', undefined],
  ['UNAVAILABLE', undefined, 'unavailable', undefined],
  ['UNAVAILABLE', '40', 'throttled', 40],
  ['RESOURCE_EXHAUSTED', undefined, 'throttled', undefined],
  ['RESOURCE_EXHAUSTED', '250', 'throttled', 250],
  ['RESOURCE_EXHAUSTED', '-1', 'throttled', 'never'],
])('%s with pushback %s is %s', async (code, pushback, kind, retryAfterMs) => {
  const metadata = new Metadata();
  if (pushback) metadata.set('grpc-retry-pushback-ms', pushback);
  lab.handle = (_, respond) => respond({ code: status[code], details: 'no', metadata });
  await expect(send(await orders(), 'A1', '')).rejects.toMatchObject({ kind, code, retryAfterMs, message: 'no' });
});

test('an oversized request or reply is never to be sent again', async () => {
  const target = await orders();
  const never = { kind: 'refused', code: 'RESOURCE_EXHAUSTED', retryAfterMs: 'never' };
  await expect(send(target, 'x'.repeat(5 << 20), '')).rejects.toMatchObject(never);
  lab.handle = (_, respond) => respond(null, Buffer.alloc(17 << 20));
  await expect(send(target, 'A1', '')).rejects.toMatchObject({ ...never, kind: 'unreadable' });
});

test('an unreadable reply is not asked for again', async () => {
  lab.handle = (_, respond) => respond(null, Buffer.from([0x0a, 0x7f]));
  await expect(send(await orders(), 'A1', '')).rejects.toMatchObject({ kind: 'unreadable', retryAfterMs: 'never' });
});

test('no answer in time is a timeout', async () => {
  const target = await orders({ timeout: { seconds: 1 } });
  await send(target, 'connects', '');
  lab.handle = () => {};
  await expect(send(target, 'A1', '')).rejects.toMatchObject({ kind: 'timeout', code: 'DEADLINE_EXCEEDED' });
});

test('no connection in time is not a timeout, since nothing was sent', () =>
  withSilentPort(async (port) => {
    const target = await orders({ grpc: { address: `127.0.0.1:${port}` }, timeout: { nanos: 100e6 } });
    await expect(send(target, 'A1', '')).rejects.toMatchObject({ kind: 'unsent', code: 'UNAVAILABLE' });
  }));

test('a service that dies leaves its call unanswered, and is called again once it is back', async () => {
  const target = await orders();
  lab.handle = () => lab.kill();
  await expect(send(target, 'A1', '')).rejects.toMatchObject({ kind: 'unanswered' });
  await expect(send(target, 'A1', '')).rejects.toMatchObject({ kind: 'unsent' });

  lab = await startLab(lab.port);
  let cells;
  while (!cells) cells = await send(target, 'A1', '').catch(() => nextTurn());
  expect(cells).toEqual(['A1', 'OK']);
});

test('a refused secret is read again for the same call, and is shown nowhere', async () => {
  process.env.ROWCALL_SECRET_ROTATING = 'old-token';
  lab.handle = (call, respond) => {
    const { authorization } = call.metadata.getMap();
    if (authorization === 'Bearer new-token') respond(null, call.request);
    else respond({ code: status.UNAUTHENTICATED, details: `${authorization} has expired` });
  };
  const target = await orders({
    grpc: { metadata: { authorization: 'Bearer {secret:ROTATING}' } },
    parameters: { region: 'key={secret:ROTATING}' },
    output: { fields: ['region'] },
  });
  const call = prepare(target, 'A1', '');

  process.env.ROWCALL_SECRET_ROTATING = 'new-token';
  await expect(call.send('k')).rejects.toMatchObject({ kind: 'unauthenticated', message: 'Bearer *** has expired' });
  const reply = await call.send('k');
  expect(reply.outputs[0][0]).toEqual(['key=***']);
  expect(call.describe() + reply.describe()).not.toContain('-token');
});
