import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { closeTargets, open, sendBatch } from '../fixtures/targets';

const ROWS = [
  ['1', 'Ada'],
  ['2', 'Bo'],
];

let server, origin, received, answer;
beforeAll(async () => {
  server = createServer(async (request, response) => {
    received = await text(request);
    const { status = 200, body = received } = answer;
    response.writeHead(status, { 'content-type': 'application/json' }).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  origin = `http://127.0.0.1:${server.address().port}`;
});
afterAll(() => server.close());
beforeEach(() => (answer = {}));
afterEach(closeTargets);

function batched({ http = {}, batch = {}, ...job } = {}) {
  const whole = { http: { url: origin, method: 'POST', ...http }, batch, input: { types: { id: 'INTEGER' } }, ...job };
  return open({ output: { fields: ['reply.id'] }, ...whole }, ['id', 'name']);
}

test.each([
  [{ parameters: { v: '2' } }, '[{"id":1,"name":"Ada","v":"2"},{"id":2,"name":"Bo","v":"2"}]'],
  [
    {
      batch: { field: 'data.rows', results: 'data.rows' },
      mapping: { name: '' },
      parameters: { 'data.v': '2', 'data.rows.w': '3' },
    },
    '{"data":{"rows":[{"id":1,"w":"3"},{"id":2,"w":"3"}],"v":"2"}}',
  ],
  [{ batch: { field: 'ids', results: 'ids' }, mapping: { ids: 'id' }, output: { fields: ['body'] } }, '{"ids":[1,2]}'],
])('%j sends %s, and reads it back', async (job, body) => {
  expect(await sendBatch(await batched(job), ROWS)).toEqual([[1], [2]]);
  expect(received).toBe(body);
});

test('with no output fields, each row gets the keys of its own result', async () => {
  answer = { body: '[{"big":9007199254740993},null]' };
  expect(await sendBatch(await batched({ output: {} }), ROWS)).toEqual([
    ['1', 'Ada', { json: '{"big":9007199254740993}' }],
    ['2', 'Bo', { json: '{}' }],
  ]);
});

test.each([
  [{}, { status: 204, body: '' }, undefined],
  [{ results: '' }, { status: 202, body: '{"id":9}' }, 9],
])('with %j, every row gets the whole of %j', async (batch, reply, id) => {
  answer = reply;
  expect(await sendBatch(await batched({ batch }), ROWS)).toEqual([[id], [id]]);
});

test.each([
  [{}, '[{}]', '1 result for 2 rows'],
  [{}, '', 'is not a JSON array. It is empty.'],
  [{ results: 'results' }, '[{},{}]', 'It is itself an array, so leave batch.results out.'],
  [{}, '{"hits":[{},{}]}', 'is not a JSON array. Its fields are: hits.'],
  [{ results: 'results' }, '{"results":{}}', 'has no array at "results"'],
])('with %j, the reply %j is a fault of the service', async (batch, body, message) => {
  answer = { body };
  await expect(sendBatch(await batched({ batch }), ROWS)).rejects.toMatchObject({
    kind: 'misconfigured',
    message: expect.stringContaining(message),
  });
});

test('a 413 says how to make the batch smaller', async () => {
  answer = { status: 413, body: '' };
  await expect(sendBatch(await batched(), ROWS)).rejects.toThrow('lower batch.size');
});

test.each([
  [{ http: { url: 'http://127.0.0.1/{id}' } }, 'http.url names the column "id"'],
  [{ http: { query: { q: '{name}' } } }, 'http.query.q names the column "name"'],
  [{ http: { headers: { who: '{name}' } } }, 'http.headers.who names the column "name"'],
  [{ http: { method: 'GET' } }, 'which a GET lacks'],
  [{ batch: { field: 'rows' }, parameters: { rows: '1' } }, 'another field is in its way'],
  [{ batch: { field: 'ids' }, mapping: { ids: 'id', label: 'name' } }, 'each item a single value'],
])('%j is refused', async (job, message) => {
  await expect(batched(job)).rejects.toThrow(message);
});
