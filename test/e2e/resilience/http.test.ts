import { status } from '@grpc/grpc-js';
import { startTarget } from '../../support/target';
import { startHttpTarget } from './http-target';
import { idsCalled, shareServer } from './shared-server';

const server = shareServer();

test('a GET sends only what its URL, query and headers name, percent-encoded', async () => {
  using target = await startHttpTarget();
  const run = await server.run(0, {
    input: { text: 'id,name,city,notes\n1,a/b?c,Köln & Co,private\n' },
    http: { url: `${target.origin}/{id}/{name}`, query: { city: '{city}' }, headers: { 'x-customer': 'no. {id}' } },
  });

  expect(await server.rows(run)).toEqual([{ id: '1', name: 'a/b?c', city: 'Köln & Co', notes: 'private', score: 10 }]);
  expect(target.calls).toMatchObject([
    { method: 'GET', url: '/1/a%2Fb%3Fc?city=K%C3%B6ln%20%26%20Co', headers: { 'x-customer': 'no. 1' }, body: '' },
  ]);
  expect(JSON.stringify(target.calls)).not.toContain('private');
});

test('a POST sends the row and the parameters as JSON, with every digit', async () => {
  using target = await startHttpTarget();
  await server.run(0, {
    input: { text: 'id,account\n1,9007199254740993\n', types: { account: 'INTEGER' } },
    http: { ...target.http, method: 'POST' },
    parameters: { region: 'EU' },
  });

  expect(target.calls).toMatchObject([
    {
      headers: { 'content-type': expect.stringContaining('application/json') },
      body: '{"id":"1","account":9007199254740993,"region":"EU"}',
    },
  ]);
});

test('reply fields go by path, large integers stay exact, and a path that no reply has is reported', async () => {
  using target = await startHttpTarget({ answer: () => ({ body: '{"hits":[{"ref":12345678901234567891}]}' }) });
  const output = { file: 'paths.csv', fields: ['id', 'hits[0].ref as ref', 'hits[0].rfe as typo'] };
  const run = await server.run(1, { http: target.http, output });

  expect(server.files.read('paths.csv')).toBe('id,ref,typo\n1,12345678901234567891,\n');
  expect(run.report.warnings).toEqual(['No reply had a value for the output field "typo".']);
});

test('a redirect to another origin is not followed', async () => {
  using elsewhere = await startHttpTarget();
  using target = await startHttpTarget({
    answer: () => ({ status: 302, headers: { location: `${elsewhere.origin}/customers/99` } }),
  });
  const run = await server.run(1, { http: target.http, maxFailures: 1 });

  expect(await server.rejects(run)).toMatchObject([{ _code: '302', _error: expect.stringContaining('/customers/99') }]);
  expect([idsCalled(target), idsCalled(elsewhere)]).toEqual([[1], []]);
});

describe('accept makes an error a success with an empty reply, and _code tells them apart', () => {
  const output = { fields: ['id', 'score', '_code'] };

  test('HTTP', async () => {
    using target = await startHttpTarget({ answer: ({ id }) => (id === 2 ? { status: 404 } : {}) });
    const run = await server.run(2, { http: target.http, accept: ['404'], output });

    expect(await server.rows(run)).toEqual([
      { id: '1', score: 10, _code: '200' },
      { id: '2', score: null, _code: '404' },
    ]);
  });

  test('gRPC', async () => {
    using target = await startTarget({
      before({ id }) {
        if (id === 2) throw { code: status.NOT_FOUND };
      },
    });
    const run = await server.run(2, { grpc: target.grpc, accept: ['NOT_FOUND'], output });

    expect(await server.rows(run)).toEqual([
      { id: '1', score: 0, _code: 'OK' },
      { id: '2', score: null, _code: 'NOT_FOUND' },
    ]);
  });
});
