import { ServerCredentials, status } from '@grpc/grpc-js';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { generate } from 'selfsigned';
import { connect } from '#sdk';
import { customers, startTarget } from '../../support/target';
import { Workspace } from '../../support/workspace';
import { startHttpTarget } from './http-target';
import { idsCalled, keysOf, shareServer } from './shared-server';

const identities = {};
const server = shareServer(async (files) => {
  for (const name of ['service', 'client']) {
    const { cert, private: key } = await generate([{ name: 'commonName', value: name }], {
      keyType: 'ec',
      algorithm: 'sha256',
      extensions: [{ name: 'subjectAltName', altNames: [{ type: 2, value: 'localhost' }] }],
    });
    identities[name] = { cert, key };
    files.write(`${name}.pem`, cert);
  }
  return { secrets: { CLIENT_KEY: identities.client.key, TOKEN_FILE: files.path('token') } };
});

describe.each([
  ['TLS', false, { ca: 'service.pem' }],
  ['mutual TLS', true, { ca: 'service.pem', cert: 'client.pem', key: '{secret:CLIENT_KEY}' }],
])('%s', (_, mutual, tls) => {
  test('gRPC', async () => {
    const { service, client } = identities;
    const pair = { cert_chain: Buffer.from(service.cert), private_key: Buffer.from(service.key) };
    const credentials = ServerCredentials.createSsl(Buffer.from(client.cert), [pair], mutual);
    using target = await startTarget({ credentials });
    const run = await server.run(3, { grpc: { ...target.grpc, address: `localhost:${target.port}`, tls } });
    expect(run).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 3 } });
  });

  test('HTTP', async () => {
    const { service, client } = identities;
    using target = await startHttpTarget({ tls: { ...service, ca: client.cert, requestCert: mutual } });
    const run = await server.run(3, { http: { ...target.http, tls } });
    expect(run).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 3 } });
  });
});

test('a certificate that is not trusted fails the run and rejects no row', async () => {
  using target = await startHttpTarget({ tls: identities.service });
  const run = await server.run(3, { http: target.http, maxFailures: 3 });

  expect(run).toMatchObject({ result: 'FAILED', rows: { rejected: 0 }, message: expect.stringContaining('http.tls') });
  expect(target.calls).toEqual([]);
});

describe.each([
  ['gRPC', guardedGrpc],
  ['HTTP', guardedHttp],
])('a token in a file, over %s', (_, startGuarded) => {
  test('is read again when it is refused', async () => {
    server.files.write('token', 'first-token\n');
    using target = await startGuarded((id, token) => {
      if (id === 2) server.files.write('token', 'second-token\n');
      return token === (id < 3 ? 'first-token' : 'second-token');
    });
    const run = await server.run(4, target.job);

    expect(run).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 4 } });
    expect(idsCalled(target)).toEqual([1, 2, 3, 3, 4]);
    expect(new Set(keysOf(target, 3)).size).toBe(1);
  });

  test('that is refused twice fails the run, which goes on once it is replaced', async () => {
    server.files.write('token', 'first-token');
    using target = await startGuarded((id, token) => id === 1 || token === 'second-token');
    const submit = server.job(3, { ...target.job, maxFailures: 3 });

    expect(await submit()).toMatchObject({
      result: 'FAILED',
      rows: { succeeded: 1, rejected: 0 },
      message: expect.stringContaining('refused the credentials'),
    });
    server.files.write('token', 'second-token');
    expect(await submit()).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 3 } });
    expect(idsCalled(target)).toEqual([1, 2, 2, 2, 3]);
  });
});

test('a secret that the service echoes reaches no file, log or answer', async () => {
  const secret = 'open/sesame+4711';
  await using work = new Workspace();
  work.env.ROWCALL_SECRET_TOKEN = secret;
  using target = await startHttpTarget({
    answer: ({ id, url, headers }) => ({ status: [200, 400, 401][id - 1], body: { url, seen: headers['x-pass'] } }),
  });
  const rowcall = await work.serve('--data', 'store', '--files', '.');
  await using client = connect(rowcall.address);
  const job = {
    input: { text: customers(3) },
    http: { ...target.http, query: { pass: '{secret:TOKEN}' }, headers: { 'x-pass': '{secret:TOKEN}' } },
    maxFailures: 1,
    rejects: { file: 'rejects.csv' },
  };
  const run = await client.run(job, { limit: 3 });
  const completed = await client.run({ ...job, input: { text: customers(2) }, output: { file: 'out.csv' } });

  expect([run.result, completed.result]).toEqual(['FAILED', 'COMPLETED']);
  expect(completed.report.warnings).toEqual([expect.stringContaining('held the value of a secret')]);
  expect(target.calls[0].headers['x-pass']).toBe(secret);
  for (const shown of [run.message, work.read('out.csv'), work.read('rejects.csv')]) expect(shown).toContain('***');
  const files = readdirSync(work.folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const places = {
    ...Object.fromEntries(files.map(({ parentPath, name }) => [name, readFileSync(join(parentPath, name), 'latin1')])),
    log: rowcall.stdout + rowcall.stderr,
    answer: JSON.stringify(await client.scheduler.getRun({ id: run.id })),
  };
  const holding = (text) => Object.keys(places).filter((place) => places[place].includes(text));
  expect(holding('{secret:TOKEN}').length).toBeGreaterThan(1);
  expect(holding('sesame')).toEqual([]);
});

async function guardedGrpc(admits) {
  const target = await startTarget({
    before: ({ id, headers }) => admits(id, headers['x-token']) || Promise.reject({ code: status.UNAUTHENTICATED }),
  });
  return Object.assign(target, { job: { grpc: { ...target.grpc, metadata: { 'x-token': '{secret:TOKEN}' } } } });
}

async function guardedHttp(admits) {
  const target = await startHttpTarget({
    answer: ({ id, headers }) => ({ status: admits(id, headers['x-token']) ? 200 : 401 }),
  });
  return Object.assign(target, { job: { http: { ...target.http, headers: { 'x-token': '{secret:TOKEN}' } } } });
}
