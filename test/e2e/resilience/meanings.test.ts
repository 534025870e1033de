import { Metadata, status } from '@grpc/grpc-js';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { constants, createServer as createHttp2Server } from 'node:http2';
import { createServer } from 'node:net';
import { startTarget, TARGET_PROTO } from '../../support/target';
import { startHttpTarget } from './http-target';
import { idsCalled, milliseconds, shareServer } from './shared-server';

const server = shareServer();

async function listening(listener) {
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  return { address: `127.0.0.1:${listener.address().port}`, [Symbol.dispose]: () => listener.close() };
}

describe('HTTP', () => {
  const envoy = 'upstream connect error or disconnect/reset before headers. reset reason: connection termination';
  const doubts = [
    ['a lost connection', ({ hangUp }) => hangUp(), 'IN_DOUBT'],
    ['502', () => ({ status: 502 }), 'IN_DOUBT'],
    ["a proxy's 503 for a connection that it lost", () => ({ status: 503, body: envoy }), 'IN_DOUBT'],
    ['504', () => ({ status: 504 }), '504'],
  ];
  const failingOnce = (fail) =>
    startHttpTarget({ answer: (call) => (call.id === 2 && call.attempt === 1 ? fail(call) : {}) });

  test.each(doubts)('after %s, a POST is in doubt, and only a redrive sends it again', async (_, fail, _code) => {
    using target = await failingOnce(fail);
    const run = await server.run(3, { http: { ...target.http, method: 'POST' }, maxFailures: 1 });

    expect(await server.rejects(run)).toMatchObject([{ id: '2', _code }]);
    expect(idsCalled(target)).toEqual([1, 2, 3]);
    await server.client.handle(run.id).redrive();
    expect(target.calls[3]).toMatchObject({ id: 2, key: target.calls[1].key });
  });

  test.each([
    [{ http: { method: 'PUT' } }, true],
    [{ http: { method: 'DELETE' } }, true],
    [{ http: { method: 'PATCH' } }, false],
    [{ http: { method: 'PUT' }, idempotent: false }, false],
    [{ http: { method: 'POST' }, idempotent: true }, true],
    [{ http: { method: 'POST' }, retry: { on: ['502'] } }, true],
  ])('whether %j repeats a call after a 502: %s', async (job, repeats) => {
    using target = await failingOnce(() => ({ status: 502 }));
    await server.run(2, { ...job, http: { ...target.http, ...job.http }, maxFailures: 1 });
    expect(idsCalled(target)).toEqual(repeats ? [1, 2, 2] : [1, 2]);
  });

  test('a success whose body is cut is not sent again, even by an idempotent job', async () => {
    let requests = 0;
    using service = await listening(
      createServer((socket) =>
        socket.once('data', () => {
          requests++;
          socket.end('HTTP/1.1 201 Created\r\ncontent-length: 50\r\n\r\n{"id":');
        }),
      ),
    );
    const run = await server.run(1, { http: { url: `http://${service.address}/{id}` }, maxFailures: 1 });

    expect(await server.rejects(run)).toMatchObject([{ _code: '201', _error: expect.stringContaining('cut short') }]);
    expect(requests).toBe(1);
  });

  test('an unreadable success that ends the run is named as a call that would be sent again', async () => {
    using target = await failingOnce(() => ({ body: '{"id":' }));
    const run = await server.run(3, { http: { ...target.http, method: 'POST' } });
    expect(run).toMatchObject({ result: 'FAILED', report: { rowsInDoubt: 1 } });
  });

  test('a server that closes idle connections unannounced puts no POST in doubt', async () => {
    let requests = 0;
    using service = await listening(
      createServer((socket) => {
        socket.setTimeout(200, () => socket.destroy());
        socket.on('data', () => {
          requests++;
          socket.write('HTTP/1.1 204 No Content\r\n\r\n');
        });
      }),
    );
    const http = { url: `http://${service.address}/{id}`, method: 'POST' };
    const run = await server.run(8, { http, rateLimit: 1, ratePeriod: milliseconds(184) });

    expect(run).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 8 } });
    expect(requests).toBe(8);
  });
});

describe('gRPC', () => {
  /** A service at the level of HTTP/2. `handle` may return true to leave a stream without the usual empty reply. */
  async function startRaw(handle, settings) {
    const keys = [];
    const raw = createHttp2Server({ settings }).on('stream', (stream, headers) => {
      stream.on('error', () => {}).resume();
      stream.on('end', () => {
        if (stream.destroyed || stream.closed) return;
        keys.push(headers['idempotency-key']);
        if (handle(stream, keys.length)) return;
        stream.respond({ 'content-type': 'application/grpc' }, { waitForTrailers: true });
        stream.on('wantTrailers', () => stream.sendTrailers({ 'grpc-status': '0' })).end(Buffer.alloc(5));
      });
    });
    const service = await listening(raw.on('sessionError', () => {}));
    server.files.write('target.proto', readFileSync(TARGET_PROTO, 'utf8'));
    return {
      ...service,
      keys,
      grpc: { address: service.address, method: 'test.v1.Target/Score', proto: 'target.proto' },
    };
  }
  const atCall = (nth, fail) => (stream, count) => count === nth && (fail(stream), true);

  test.each([
    ['a cancelled stream', (stream) => stream.close(constants.NGHTTP2_CANCEL)],
    ['a stream reset with an error', (stream) => stream.close(constants.NGHTTP2_INTERNAL_ERROR)],
    ['a lost connection', (stream) => stream.session.destroy()],
    ["a proxy's 502", (stream) => stream.respond({ ':status': 502 }, { endStream: true })],
  ])('%s leaves the call in doubt', async (_, fail) => {
    using service = await startRaw(atCall(2, fail));
    const run = await server.run(3, { grpc: service.grpc, maxFailures: 1 });

    expect(await server.rejects(run)).toMatchObject([{ id: '2', _code: 'IN_DOUBT' }]);
    expect(service.keys).toHaveLength(3);
  });

  test('a service that cannot be reached is named with the cause alone', async () => {
    const service = await startRaw(() => false);
    service[Symbol.dispose]();
    const { message } = await server.run(1, { grpc: service.grpc, retry: { attempts: 1 } });

    expect(message).toContain(`did not reach ${service.address}: connect ECONNREFUSED ${service.address} (at line 2)`);
  });

  test('a refused stream is sent again', async () => {
    using service = await startRaw(atCall(2, (stream) => stream.close(constants.NGHTTP2_REFUSED_STREAM)));
    expect(await server.run(2, { grpc: service.grpc })).toMatchObject({ result: 'COMPLETED' });
    expect(service.keys).toHaveLength(3);
  });

  test.each([
    ['lost', undefined],
    ['cancelled, as by a forced shutdown', constants.NGHTTP2_CANCEL],
    ['ended with an error', constants.NGHTTP2_INTERNAL_ERROR],
  ])(
    'of the calls on a connection that is %s, those queued behind the stream limit are sent again',
    async (_, code) => {
      const dropLater = (stream) => setTimeout(() => stream.session.destroy(code), 100);
      using service = await startRaw(atCall(12, dropLater), { maxConcurrentStreams: 1 });
      const run = await server.run(24, { grpc: service.grpc, concurrency: 8, maxFailures: 24 });

      expect(run).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 23, rejected: 1 } });
      expect(service.keys).toHaveLength(24);
    },
  );

  test('time spent in that queue does not count towards the timeout', async () => {
    using service = await startRaw(
      atCall(12, () => {}),
      { maxConcurrentStreams: 1 },
    );
    const job = { grpc: service.grpc, concurrency: 8, maxFailures: 1, timeout: milliseconds(1500) };
    const run = await server.run(24, job);

    expect(run).toMatchObject({ result: 'COMPLETED', rows: { rejected: 1 } });
    expect(new Set(service.keys).size).toBe(24);
    expect(service.keys).toHaveLength(24);
  });

  test('a method that declares an idempotency level is repeated', async () => {
    using service = await startRaw(atCall(1, (stream) => stream.session.destroy()));
    const declared = 'returns (ScoreReply) { option idempotency_level = IDEMPOTENT; }';
    server.files.write('target.proto', server.files.read('target.proto').replace('returns (ScoreReply);', declared));

    expect(await server.run(1, { grpc: service.grpc })).toMatchObject({ result: 'COMPLETED' });
    expect(service.keys).toEqual([service.keys[0], service.keys[0]]);
  });

  test('RetryInfo is throttling, which spends no attempts', async () => {
    const field = (number, bytes) => Buffer.concat([Buffer.of((number << 3) | 2, bytes.length), bytes]);
    const tenMilliseconds = Buffer.of(0x10, 0x80, 0xad, 0xe2, 0x04);
    const info = Buffer.concat([
      field(1, Buffer.from('type.googleapis.com/google.rpc.RetryInfo')),
      field(2, field(1, tenMilliseconds)),
    ]);
    const metadata = new Metadata();
    metadata.set('grpc-status-details-bin', field(3, info));
    using target = await startTarget({
      before() {
        if (target.calls.length <= 3) throw { code: status.UNAVAILABLE, metadata };
      },
    });

    expect(await server.run(1, { grpc: target.grpc, retry: { attempts: 1 } })).toMatchObject({ result: 'COMPLETED' });
  });
});
