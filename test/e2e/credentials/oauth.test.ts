import { Server, ServerCredentials, ServerInterceptingCall, status } from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import { ReflectionService } from '@grpc/reflection';
import { promisify } from 'node:util';
import { startIssuer } from '../../support/issuer';
import { startLoopbackServer } from '../../support/loopback-server';
import { customers, startTarget, TARGET_PROTO } from '../../support/target';
import { Workspace } from '../../support/workspace';

function run(work, job, ...flags) {
  work.write('in.csv', customers(40));
  work.write('job.json', { input: { file: 'in.csv' }, output: { file: 'out.csv' }, ...job });
  return work.rowcall('run', 'job.json', '--json', ...flags);
}

test('all partitions and threads share one token, which a dry run does not fetch and nothing shows', async () => {
  await using work = new Workspace();
  const issuer = await startIssuer(work);
  using api = await startLoopbackServer(async ({ headers: { authorization } }) =>
    (await issuer.accepts(authorization)) ? [200, { authorization }] : [401],
  );
  const job = { http: { url: `${api.url}/{id}` }, auth: { oauth2: issuer.oauth2 }, partition: { fixedCount: 4 } };

  const dry = await run(work, job, '--dry-run');
  expect(dry.json.report.samples[0].request).toContain('[authorization: Bearer ***]');
  expect(issuer.issued()).toEqual([]);

  const real = await run(work, job);
  expect(real.json).toMatchObject({ state: 'COMPLETED', partitions: 4, rows: { succeeded: '40' } });
  expect([issuer.issued().length, api.requests.length]).toEqual([1, 40]);
  expect(work.read('out.csv')).toContain('Bearer ***');
  expect(work.read('out.csv') + real.stdout + real.stderr).not.toContain(issuer.issued()[0]);
});

test('a token that expires during the run is renewed before any call is refused', async () => {
  await using work = new Workspace();
  const issuer = await startIssuer(work, 3);
  using target = await startTarget({
    async before({ headers }) {
      if (!(await issuer.accepts(headers.authorization))) throw { code: status.UNAUTHENTICATED };
    },
  });

  const { json } = await run(work, { grpc: target.grpc, auth: { oauth2: issuer.oauth2 }, rateLimit: 10 });

  expect(json).toMatchObject({ state: 'COMPLETED', rows: { succeeded: '40' } });
  expect(target.calls).toHaveLength(40);
  expect(issuer.issued().length).toBeGreaterThan(1);
});

test('each token that is revoked is replaced once, however often that happens to one call', async () => {
  await using work = new Workspace();
  const issuer = await startIssuer(work);
  const [revoked, answers] = [new Set(), [401, 429, 401, 401]];
  using api = await startLoopbackServer(({ url, headers: { authorization } }) => {
    if (revoked.has(authorization)) return [401];
    const answer = url === '/40' ? answers.shift() : 200;
    if (answer === 401) revoked.add(authorization);
    return [answer];
  });

  const { json } = await run(work, {
    http: { url: `${api.url}/{id}`, method: 'POST' },
    auth: { oauth2: issuer.oauth2 },
  });

  expect(json).toMatchObject({ state: 'COMPLETED', rows: { succeeded: '40' } });
  expect(issuer.issued()).toHaveLength(4);
});

test('reflection gets a token if it asks for one, and the calls use the same', async () => {
  await using work = new Workspace();
  const issuer = await startIssuer(work);
  const guard = (_, call) =>
    new ServerInterceptingCall(call, {
      start: (next) =>
        next({
          onReceiveMetadata: (metadata, proceed) =>
            void issuer
              .accepts(metadata.get('authorization')[0])
              .then((isGood) =>
                isGood ? proceed(metadata) : call.sendStatus({ code: status.UNAUTHENTICATED, details: 'Sign in.' }),
              ),
        }),
    });
  const [server, definition] = [new Server({ interceptors: [guard] }), loadSync(TARGET_PROTO)];
  using _ = { [Symbol.dispose]: () => server.forceShutdown() };
  server.addService(definition['test.v1.Target'], { Score: (_call, respond) => respond(null, {}) });
  new ReflectionService(definition).addToServer(server);
  const port = await promisify(server.bindAsync.bind(server))('127.0.0.1:0', ServerCredentials.createInsecure());
  const grpc = { address: `127.0.0.1:${port}`, method: 'test.v1.Target/Score' };

  const { json } = await run(work, { grpc, auth: { oauth2: issuer.oauth2 } });

  expect(json).toMatchObject({ state: 'COMPLETED', rows: { succeeded: '40' } });
  expect(issuer.issued()).toHaveLength(1);
});

test.each([
  [{ clientSecret: 'not-the-one' }, 'invalid_client: client authentication failed'],
  [{ scope: 'payroll' }, 'invalid_scope: requested scope is not allowed'],
])("a client with %j ends the run in the issuer's words, and no row is blamed", async (change, words) => {
  await using work = new Workspace();
  const issuer = await startIssuer(work);
  using api = await startLoopbackServer();

  const { json } = await run(work, {
    http: { url: `${api.url}/{id}` },
    auth: { oauth2: { ...issuer.oauth2, ...change } },
  });

  expect(json).toMatchObject({ state: 'FAILED', message: expect.stringContaining(words), rows: { rejected: '0' } });
  expect(api.requests).toEqual([]);
});
