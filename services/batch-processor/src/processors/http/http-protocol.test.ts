import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { InvalidError } from '#platform/errors';
import { withSilentPort } from '../fixtures/silent-port';
import { closeTargets, open, prepare, send } from '../fixtures/targets';

let server, base, seen, handle;

beforeEach(async () => {
  seen = [];
  answer('{}');
  server = createServer(async (request, response) => {
    seen.push({ method: request.method, url: request.url, headers: request.headers, body: await text(request) });
    handle(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  base = `http://127.0.0.1:${server.address().port}`;
});

afterEach(async () => {
  await closeTargets();
  server.close().closeAllConnections();
});

function answer(body, status = 200, headers = { 'content-type': 'application/json' }) {
  handle = (_, response) => response.writeHead(status, headers).end(body);
}

const get = (job = {}) => open({ http: { url: `${base}/items/{id}` }, ...job }, ['id', 'name']);
const post = (columns, job = {}) => open({ http: { url: base, method: 'POST' }, ...job }, columns);
const badValue = expect.objectContaining({ code: 'BAD_VALUE' });

describe('the URL and headers', () => {
  test('a GET sends only what they name, percent-encoded', async () => {
    const target = await open(
      {
        http: {
          url: '{base}/my items/{id}?zone={zone}',
          query: { q: '{name}', note: '{note}', fixed: 'a&b' },
          headers: { 'X-Name': '{name}' },
        },
        parameters: { zone: 'E U' },
        variables: { base: { value: `${base}/v1` } },
      },
      ['id', 'name', 'note', 'private'],
    );
    await send(target, 'a/b?c#d', 'Zoë & co', '', 'unsent');

    expect(seen).toMatchObject([
      {
        method: 'GET',
        url: '/v1/my%20items/a%2Fb%3Fc%23d?zone=E%20U&q=Zo%C3%AB%20%26%20co&fixed=a%26b',
        headers: { 'idempotency-key': 'key-1', 'x-name': Buffer.from('Zoë & co').toString('latin1') },
        body: '',
      },
    ]);
    expect(target.shape.warnings).toEqual([]);
  });

  test.each(['..', '.', '', null])('the cell %j cannot change the path', async (cell) => {
    const target = await get();
    expect(() => prepare(target, cell, 'x')).toThrow(badValue);
  });

  test('a cell cannot add a header', async () => {
    const target = await get({ http: { url: base, headers: { 'x-name': '{name}' } } });
    expect(() => prepare(target, '1', 'a\r\nx-admin: yes')).toThrow(badValue);
  });

  test('credentials written in the job are sent, and not shown', async () => {
    const url = `${base.replace('//', '//ada:p%40ss@')}/{id}?api_key=literal`;
    const target = await get({ http: { url, headers: { 'X-Api-Key': 'literal' }, query: { token: 'literal' } } });
    await send(target, '1', '');

    expect(seen[0].headers.authorization).toBe(`Basic ${btoa('ada:p@ss')}`);
    expect(prepare(target, '1', '').describe()).toBe(
      `GET ${base.replace('//', '//ada:***@')}/1?api_key=***&token=*** [x-api-key: ***]`,
    );
    expect(JSON.stringify(target.shape)).not.toMatch(/literal|p%40ss/);
  });

  test('a GET warns of what it does not send', async () => {
    const { shape } = await get({ http: { url: base }, parameters: { zone: 'EU' } });
    expect(shape.warnings).toEqual([
      expect.stringContaining('parameters.zone'),
      expect.stringContaining('same request'),
    ]);
  });

  test.each([
    [{ http: { url: 'http://127.0.0.1/items/:id' } }, 'since :id is no placeholder. Write {id}.'],
    [{ http: { url: 'http://127.0.0.1/', query: { id: '{{id}}' } } }, 'since {{id}} is no placeholder'],
    [{ http: { url: 'http://127.0.0.1/' }, mapping: { key: 'id' } }, 'a GET with none of its values'],
    [{ http: { url: 'http://127.0.0.1/', method: 'DELETE' } }, 'a DELETE with none of its values'],
    [{ http: { url: 'http://127.0.0.1/', method: 'POST', body: { id: 7 } } }, 'a POST with none of its values'],
  ])('%j is refused for more than one row', async (job, message) => {
    await expect(open(job, ['id'], { rowCount: 2 })).rejects.toThrow(message);
    expect((await open(job, ['id'], { rowCount: 1 })).shape.warnings.join()).not.toContain('same request');
  });

  test('a request does not go without the entries of the query that aim it', async () => {
    const sending = async (method, url, ...cells) => {
      const target = await open({ http: { url, method, query: { a: '{id}', b: '{name}' } } }, ['id', 'name']);
      return prepare(target, ...cells).describe();
    };
    await expect(sending('GET', base, '', '')).rejects.toThrow('http.query.a is empty');
    await expect(sending('DELETE', base, '1', '')).rejects.toThrow('http.query.b is empty');
    expect(await sending('GET', base, '1', '')).toBe(`GET ${base}?a=1`);
    expect(await sending('DELETE', `${base}/{id}`, '1', '')).toBe(`DELETE ${base}/1?a=1`);
  });

  test.each([
    [{ http: { url: 'http://{name}/a' } }, 'cannot choose the scheme, host or port'],
    [{ http: { url: 'http://items.invalid{name}' } }, 'cannot choose the scheme, host or port'],
    [{ http: { url: 'items.invalid:8080/ok/{name}' } }, 'http.url must start with http:// or https://'],
    [{ http: { url: '{name}' } }, 'cannot choose the scheme, host or port'],
    [{ http: { url: 'http://items.invalid/', headers: { Host: '{name}' } } }, 'cannot choose the host'],
    [{ http: { url: 'items.invalid/a' } }, 'is not a URL'],
    [{ http: { url: 'http://items.invalid/{nmae}' } }, '{nmae} is not a column'],
    [{ http: { url: 'http://items.invalid/', method: 'FETCH' } }, 'Use one of GET'],
    [{ http: { url: 'http://items.invalid/', tls: {} } }, 'does not start with https://'],
    [{ http: { url: 'http://items.invalid/', headers: { 'Content-Length': '1' } } }, 'cannot be set'],
    [{ accept: ['NOT_FOUND'] }, 'is not an HTTP status'],
    [{ retry: { on: ['UNAVAILABLE', '5xx'] } }, 'retry.on: "5xx"'],
    [{ output: { fields: ['input.nmae'] } }, 'no field "input.nmae"'],
  ])('refuses %j', async (job, message) => {
    await expect(get(job)).rejects.toThrow(InvalidError);
    await expect(get(job)).rejects.toThrow(message);
  });
});

describe('the JSON body', () => {
  test('has the columns as they are, moved by mapping, then the parameters', async () => {
    const target = await post(['Nr', 'zip', 'empty', 'tags', 'geo.lat', 'Cust. No.', 'private'], {
      mapping: { 'customer.id': 'Nr', private: '' },
      parameters: { 'customer.zone': 'EU' },
    });
    await send(target, '7', '01234', '', { json: '[1]' }, 1.5, null, 'unsent');

    expect(seen[0].headers['content-type']).toBe('application/json');
    expect(seen[0].body).toBe(
      '{"zip":"01234","empty":"","tags":[1],"geo":{"lat":1.5},"Cust. No.":null,"customer":{"id":"7","zone":"EU"}}',
    );
  });

  test('is typed by input.types, with every digit kept', async () => {
    const types = { id: 'INTEGER', price: 'REAL', ok: 'LOGICAL', on: 'DATE_TIME', more: 'VARIANT', max: 'INTEGER' };
    const target = await post(['id', 'price', 'ok', 'on', 'more'], { input: { types }, parameters: { max: '5' } });
    await send(target, '9007199254740993', '19.90', 'TRUE', '31.01.2026', '{"n": 9007199254740993}');
    await send(target, ' ', '', '', '2026-01-31T12:00:00+01:00', '');

    expect(seen.map(({ body }) => body)).toEqual([
      '{"id":9007199254740993,"price":19.90,"ok":true,"on":"2026-01-31","more":{"n":9007199254740993},"max":5}',
      '{"on":"2026-01-31T11:00:00Z","max":5}',
    ]);
    expect(target.shape.typedColumns.map(({ name }) => name)).toEqual(['id', 'price', 'on']);
    expect(() => prepare(target, 'seven', '', '', '', '')).toThrow(/column "id": "seven"/);
  });

  test.each([
    [{ input: { types: { amout: 'REAL' } } }, '"amout" is not a column'],
    [{ parameters: { 'amount.unit': 'EUR' } }, 'another field is in its way'],
    [{ parameters: { max: 'many' }, input: { types: { max: 'INTEGER' } } }, '"many"'],
  ])('refuses %j', async (job, message) => {
    await expect(post(['amount'], job)).rejects.toThrow(message);
  });
});

describe('the reply', () => {
  test('fills output fields by path, else from a column', async () => {
    answer('{"id": 9007199254740993, "hits": [{"lat": 1.50}], "@odata.count": 1, "open": false}', 201);
    const fields = ['id', 'input.id', 'name', 'hits[0].lat as lat', '@odata.count', 'open', 'absent', '_code'];
    const target = await get({ output: { fields } });

    const exact = [{ json: '9007199254740993' }, '7', 'Ada', { json: '1.50' }];
    expect(await send(target, '7', 'Ada')).toEqual([...exact, 1, false, undefined, '201']);
    expect(target.shape.unverifiedFields).toEqual(['lat', '@odata.count', 'open', 'absent']);
    expect(prepare(target, '7', 'Ada').emptyReply('404').outputs[0][0]).toEqual([
      '7',
      '7',
      'Ada',
      ...Array(4).fill(undefined),
      '404',
    ]);
  });

  test.each([
    ['{"a": 1}', { 'content-type': 'text/plain' }, '{"a":1}'],
    ['[1, 2]', { 'content-type': 'application/json' }, '{"body":[1,2]}'],
    ['[done]', {}, '{"body":"[done]"}'],
    ['', {}, '{}'],
    [Buffer.from('Zoë', 'latin1'), { 'content-type': 'text/plain; charset=iso-8859-1' }, '{"body":"Zoë"}'],
    [gzipSync('{"a":1}'), { 'content-encoding': 'gzip' }, '{"a":1}'],
  ])('is one last cell when no fields are asked for (%#)', async (body, headers, json) => {
    answer(body, 200, headers);
    const target = await get();
    expect(target.shape).toMatchObject({ outputFields: ['id', 'name'], openEnded: true });
    expect(await send(target, '7', 'Ada')).toEqual(['7', 'Ada', { json }]);
  });

  test('can be a list', async () => {
    answer('[{"lat": 2}]');
    expect(await send(await get({ output: { fields: ['[0].lat'] } }), '7', '')).toEqual([2]);
  });

  test.each([
    ['{"a": ', 'not valid JSON'],
    [Buffer.alloc(17 << 20, ' '), 'larger than 16 MB'],
  ])('is refused for good if it cannot be read (%#)', async (body, reason) => {
    answer(body);
    const message = expect.stringContaining(reason);
    await expect(send(await get(), '7', '')).rejects.toMatchObject({
      kind: 'unreadable',
      retryAfterMs: 'never',
      message,
    });
  });
});

describe('a failure', () => {
  const date = 'Sat, 31 Jan 2026 12:00:00 GMT';

  test.each([
    [400, {}, 'refused', undefined],
    [401, {}, 'unauthenticated', undefined],
    [403, {}, 'forbidden', undefined],
    [403, { 'retry-after': '3' }, 'throttled', 3000],
    [403, { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '4' }, 'throttled', 4000],
    [400, { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '4' }, 'refused', undefined],
    [408, {}, 'unavailable', undefined],
    [425, {}, 'unavailable', undefined],
    [413, {}, 'refused', 'never'],
    [429, {}, 'throttled', undefined],
    [429, { 'retry-after': '2' }, 'throttled', 2000],
    [500, {}, 'serverError', undefined],
    [502, {}, 'unanswered', undefined],
    [503, { 'retry-after': 'soon' }, 'unavailable', undefined],
    [503, { date, 'retry-after': date.replace(':00 ', ':07 ') }, 'throttled', 7000],
    [504, {}, 'timeout', undefined],
  ])('with status %d and headers %j is %s', async (status, headers, kind, retryAfterMs) => {
    answer('it went\nwrong', status, headers);
    const expected = { kind, code: String(status), retryAfterMs, message: expect.stringMatching(/: it went wrong$/) };
    await expect(send(await get(), '7', '')).rejects.toMatchObject(expected);
  });

  test('of the connection leaves the call unanswered, and the next call connects again', async () => {
    const target = await get({ output: { fields: ['_code'] } });
    handle = (request) => request.socket.destroy();
    await expect(send(target, '7', '')).rejects.toMatchObject({ kind: 'unanswered', code: 'UNAVAILABLE' });
    answer('{}');
    expect(await send(target, '7', '')).toEqual(['200']);
    expect(seen).toHaveLength(2);
  });

  test('to answer in time is a timeout, unless the status has come', async () => {
    const target = await get({ timeout: { seconds: 1 } });
    await send(target, 'connects', '');
    handle = (_, response) => response.write('{');
    await expect(send(target, '7', '')).rejects.toMatchObject({ kind: 'unreadable', code: '200' });
    handle = () => {};
    await expect(send(target, '7', '')).rejects.toMatchObject({ kind: 'timeout', code: 'DEADLINE_EXCEEDED' });
  });

  test('to connect in time is not a timeout, since nothing was sent', () =>
    withSilentPort(async (port) => {
      const target = await get({ http: { url: `https://127.0.0.1:${port}/{id}` }, timeout: { nanos: 100e6 } });
      await expect(send(target, '7', '')).rejects.toMatchObject({ kind: 'unsent', code: 'UNAVAILABLE' });
    }));
});

describe('a secret', () => {
  let folder, file;
  beforeEach(() => {
    folder = mkdtempSync(join(tmpdir(), 'rowcall-'));
    file = process.env.ROWCALL_SECRET_KEY_FILE = join(folder, 'key');
    writeFileSync(file, 'first/key+1\n');
  });
  afterEach(() => rmSync(folder, { recursive: true }));

  const keyed = () => get({ http: { url: `${base}/{id}?k={secret:KEY}` } });

  test('is read again once refused, and masked where the service echoes it', async () => {
    const call = prepare(await keyed(), '7', '');
    writeFileSync(file, 'second/key+2\n');
    handle = (request, response) => response.writeHead(401).end(`bad ${request.url}`);
    await expect(call.send('k')).rejects.toThrow('Unauthorized: bad /7?k=***');

    answer('{"echo": ["second\\/key+2"]}');
    expect((await call.send('k')).outputs[0][0].at(-1)).toEqual({ json: '{"echo":["***"]}' });
    expect(seen.map(({ url }) => url)).toEqual(['/7?k=first%2Fkey%2B1', '/7?k=second%2Fkey%2B2']);
    expect(call.describe()).toBe(`GET ${base}/7?k=***`);
  });

  test('that has gone is no fault of the row', async () => {
    const call = prepare(await keyed(), '7', '');
    answer('', 401);
    await expect(call.send('k')).rejects.toMatchObject({ kind: 'unauthenticated' });
    rmSync(file);
    await expect(async () => call.send('k')).rejects.toMatchObject({ kind: 'misconfigured' });
  });
});
