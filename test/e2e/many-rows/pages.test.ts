import Database from 'better-sqlite3';
import { range } from '../../support/range';
import { Workspace } from '../../support/workspace';
import { startHttpTarget } from '../resilience/http-target';
import { shareServer } from '../resilience/shared-server';

const server = shareServer();
let target;
beforeAll(async () => (target = await startHttpTarget()));
afterAll(() => target[Symbol.dispose]());

const CURSOR = { each: 'data', next: { from: 'next_cursor', to: 'cursor' } };
const parameter = ({ url }, name) => new URL(url, target.origin).searchParams.get(name);
const items = async (run) => (await server.rows(run)).map(({ id, n }) => `${id}.${n}`);

/** Each call of the result submits the same run. */
function job(rows, answer, job) {
  Object.assign(target, { answer, calls: [] });
  return server.job(rows, { http: target.http, ...job });
}

/** Customer `id` has `id - 1` pages of two items. `around(next)` is the rest of a reply. */
function paged(pageOf, around) {
  return (call) => {
    const page = Number(pageOf(call) ?? 1);
    const data = page < call.id ? [{ n: 2 * page - 1 }, { n: 2 * page }] : [];
    const { headers, ...rest } = around(page + 1 < call.id ? page + 1 : null, call);
    return { headers, body: { data, ...rest } };
  };
}

const inQuery = (call) => parameter(call, 'cursor');
const byCursor = paged(inQuery, (next) => ({ next_cursor: next }));
const byLink = paged(inQuery, (next) => ({
  headers: { link: `<?a=1,2>; rel="prev"${next ? `, <?cursor=${next}>; title="a, b"; rel="last next"` : ''}` },
}));
const byUrl = paged(inQuery, (next, { id }) => ({
  links: { next: next && `${target.origin}/customers/${id}?cursor=${next}` },
}));
const byLastItem = paged(
  (call) => inQuery(call) / 2 + 1,
  (next) => ({ has_more: next !== null }),
);
const inBody = (read) =>
  paged(
    ({ body }) => read(body),
    (next) => ({ next_cursor: next }),
  );

test.each([
  ['a cursor', CURSOR.next, byCursor, 4],
  ['the Link header', { link: true }, byLink, 4],
  ['a URL', { url: 'links.next' }, byUrl, 4],
  ['a page number', { page: 'cursor' }, paged(inQuery, () => ({})), 6],
  ['the last item', { from: 'data[-1].n', to: 'cursor' }, byLastItem, 4],
  ['a cursor in a body', CURSOR.next, inBody((body) => JSON.parse(body).cursor), 4, { method: 'POST' }],
  [
    'a cursor in a form',
    CURSOR.next,
    inBody((body) => new URLSearchParams(body).get('cursor')),
    4,
    { encoding: 'FORM' },
  ],
  [
    'a GraphQL variable',
    CURSOR.next,
    inBody((body) => JSON.parse(body).variables?.cursor),
    4,
    { graphql: { query: '{a}' } },
  ],
])('pages are followed by %s, each with its own key', async (_, next, answer, calls, http = {}) => {
  const run = await job(3, answer, { reply: { each: 'data', next }, http: { ...target.http, ...http } })();

  expect(run).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 3 }, report: { outputRows: 6 } });
  expect(await items(run)).toEqual(['2.1', '2.2', '3.1', '3.2', '3.3', '3.4']);
  expect([target.calls.length, new Set(target.calls.map(({ key }) => key)).size]).toEqual([calls, calls]);
});

test.each([
  [byCursor, CURSOR.next, 'to {from: "next_cursor", to: PARAMETER}'],
  [byLink, { link: true }, 'to {link: true}'],
  [byUrl, { url: 'links.next' }, 'to {url: "links.next"}'],
  [byLastItem, { from: 'data[-1].n', to: 'cursor' }, 'by has_more'],
])('pages that nothing follows stop the run, which goes on once they are: %#', async (answer, next, advice) => {
  const submit = job(3, answer, { reply: { each: 'data' } });

  expect(await submit()).toMatchObject({ result: 'FAILED', message: expect.stringContaining(advice) });
  expect(await items(await submit({ reply: { each: 'data', next } }))).toHaveLength(6);
});

test('a misspelled cursor stops the run, and firstOnly asks for no more', async () => {
  const misspelled = await job(3, byCursor, { reply: { each: 'data', next: { from: 'cursor', to: 'cursor' } } })();
  const first = await job(3, byCursor, { reply: { each: 'data', next: { firstOnly: true } } })();

  expect(misspelled.message).toContain('reply.next finds no next page');
  expect(await items(first)).toEqual(['2.1', '2.2', '3.1', '3.2']);
});

test.each([
  [CURSOR.next, () => ({ next_cursor: 'a' }), 'The cursor at next_cursor repeats'],
  [{ page: 'page' }, () => ({}), 'The items of an earlier page repeat'],
  [{ url: 'next' }, () => ({ next: target.origin.replace('127.0.0.1', 'localhost') }), 'only within http://127.0.0.1'],
  [{ ...CURSOR.next, maxPages: 3 }, (attempt) => ({ next_cursor: attempt }), 'more than 3 pages'],
  [CURSOR.next, () => ({ data: 'none' }), 'is not a list'],
])('a list that cannot be finished gives no rows: %j', async (next, rest, error) => {
  const answer = ({ attempt }) => ({ body: { data: [{ n: 1 }], ...rest(attempt) } });
  const run = await job(1, answer, { reply: { each: 'data', next }, maxFailures: 1 })();

  expect(await server.rejects(run)).toMatchObject([{ _error: expect.stringContaining(error) }]);
  expect(await items(run)).toEqual([]);
});

describe('where the second page has no items', () => {
  const BY_NUMBER = { page: 'cursor' };
  const TOKEN = { from: 'nextPageToken', to: 'cursor' };
  const pages = (next, ...replies) => {
    const answer = (call) => replies[(inQuery(call) ?? 1) - 1];
    return job(1, answer, { reply: { each: 'data', next }, accept: ['404'], maxFailures: 1 })();
  };
  const page = (n, rest) => ({ body: { data: n ? [{ n }] : [], ...rest } });

  test.each([
    [CURSOR.next, { next_cursor: 2 }, { body: { notice: 'Cursor expired' } }, 'Cursor expired'],
    [BY_NUMBER, { has_more: true }, { body: { notice: 'Back soon' } }, 'Back soon'],
    [BY_NUMBER, { has_more: true }, { status: 404 }, '(page 2)'],
    [BY_NUMBER, {}, { body: { notice: 'Back soon' } }, 'set reply.next.mayOmitList'],
    [CURSOR.next, { next_cursor: 2, api: 'v1' }, { body: { api: 'v1', notice: 'Back soon' } }, 'Back soon'],
    [CURSOR.next, { next_cursor: 2, meta: { state: 'up' } }, { body: { meta: { state: 'down' } } }, 'down'],
    [CURSOR.next, { next_cursor: 2, code: 0 }, { body: { code: 7, data: null } }, 'cut short'],
    [CURSOR.next, { next_cursor: 2, total: 2 }, { body: { total: 2 } }, 'cut short'],
    [CURSOR.next, { next_cursor: 2 }, { body: {} }, 'cut short'],
    [BY_NUMBER, {}, { body: {} }, 'cut short'],
    [CURSOR.next, { next_cursor: 2, status: 'ok' }, { body: { status: 'ok', data: null } }, 'cut short'],
    [TOKEN, { nextPageToken: 2, totalSize: 2 }, { body: {} }, 'cut short'],
  ])('the row is rejected if that is no page at all: %j %j %j', async (next, rest, second, error) => {
    const run = await pages(next, page(1, rest), second);

    expect(await server.rejects(run)).toMatchObject([{ _error: expect.stringContaining(error) }]);
    expect(await items(run)).toEqual([]);
  });

  test.each([
    [TOKEN, { nextPageToken: 2 }, { body: {} }],
    [CURSOR.next, { next_cursor: 2, total: 1 }, { body: { total: 1 } }],
    [CURSOR.next, { next_cursor: 2, api: 'v1' }, { body: { api: 'v1', data: null, next_cursor: '', request_id: 'b' } }],
    [CURSOR.next, { next_cursor: 2 }, { body: { has_more: false, notice: 'No more' } }],
    [{ ...BY_NUMBER, mayOmitList: true }, {}, { body: { notice: 'No more' } }],
    [CURSOR.next, { next_cursor: 2, updated: 1 }, { body: { updated: 2, nextSyncToken: 's' } }],
    [CURSOR.next, { next_cursor: 2 }, { body: { '@odata.deltaLink': '/delta' } }],
    [TOKEN, { nextPageToken: 2 }, { body: { selfLink: '/2', prevPageToken: 'a', resultSizeEstimate: 1 } }],
    [CURSOR.next, { next_cursor: 2 }, { body: { meta: { result_count: 0, previous_token: 'a' } } }],
    [BY_NUMBER, {}, { status: 404 }],
  ])('the list ends if that may be its end: %j %j %j', async (next, rest, second) => {
    expect(await items(await pages(next, page(1, rest), second))).toEqual(['1.1']);
  });

  test.each([
    [{ total_count: 5 }, 'FAILED'],
    [{ total: 5, limit: 1 }, 'FAILED'],
    [{ total: 5, currency: 'EUR' }, 'COMPLETED'],
    [{ total_count: 1 }, 'COMPLETED'],
  ])('with no reply.next, a count of %j ends the run %s', async (rest, result) => {
    expect(await pages(undefined, page(1, rest))).toMatchObject({ result });
  });

  test('a misnamed list is reported as such', async () => {
    const run = await pages(CURSOR.next, { body: { items: [1], next_cursor: 2 } }, { body: { items: [2] } });

    expect(run).toMatchObject({ result: 'FAILED', message: expect.stringContaining('a list at "items"') });
  });

  test.each([
    ['a flag', (page) => ({ has_more: page < 3 })],
    ['a count', (page) => ({ page, total_pages: 3 })],
  ])('numbers go on if %s shows more', async (_, rest) => {
    const run = await pages(BY_NUMBER, page(1, rest(1)), page(0, rest(2)), page(3, rest(3)), page(0, rest(4)));

    expect(await items(run)).toEqual(['1.1', '1.3']);
  });
});

test('a page is retried alone, and a row whose page is refused is redriven whole', async () => {
  const statuses = { '3.2': 503, '4.3': 404 };
  const answer = (call) =>
    statuses[`${call.id}.${call.attempt}`] ? { status: statuses[`${call.id}.${call.attempt}`] } : byCursor(call);
  const run = await job(5, answer, { reply: CURSOR, accept: ['404'], maxFailures: 1 })();

  const [first, second, again, ...more] = target.calls.filter(({ id }) => id === 3).map(({ key }) => key);
  expect([first === second, second === again, more]).toEqual([false, true, []]);
  expect(await server.rejects(run)).toMatchObject([{ id: '4', _error: expect.stringContaining('(page 3)') }]);
  expect((await items(run)).map((item) => item[0]).join('')).toBe('22333355555555');

  const redriven = await server.client.handle(run.id).redrive();
  expect((await items(redriven)).map((item) => item[0]).join('')).toBe('22333344444455555555');
});

test('a reply may leave its list out, but not all may', async () => {
  const sparse = ({ id }) => ({ status: id === 3 ? 404 : 200, body: id === 2 ? { result: { items: [7] } } : {} });
  const found = await job(3, sparse, { reply: { each: 'result.items' }, accept: ['404'] })();
  const submit = job(3, sparse, { reply: { each: 'items' }, accept: ['404'], output: { file: 'never.csv' } });

  expect(await server.rows(found)).toMatchObject([{ id: '2', value: 7 }]);
  expect(await submit()).toMatchObject({
    result: 'FAILED',
    message: expect.stringContaining('list at "result.items"'),
  });
  expect(server.files.has('never.csv')).toBe(false);
  const corrected = await submit({ reply: { each: 'result.items' } }, { acceptChanges: true });
  expect(corrected).toMatchObject({ result: 'RESTART_FAILED', message: expect.stringContaining('--fresh') });
});

test("each reads every result of a batch, and '.' a reply that is a list", async () => {
  const results = ({ body }) => ({
    body: JSON.parse(body).map(({ id }) => ({ data: range(1, id - 1).map((_, n) => ({ n })) })),
  });
  const batched = await job(3, results, { http: { url: target.origin }, batch: {}, reply: { each: 'data' } })();
  const bare = await job(2, ({ id }) => ({ body: [{ n: id }, { n: 0 }] }), { reply: { each: '.' } })();

  expect(await items(batched)).toEqual(['2.0', '3.0', '3.1']);
  expect(await items(bare)).toEqual(['1.1', '1.0', '2.2', '2.0']);
});

describe('a result too long for one message', () => {
  const note = 'x'.repeat(300);
  const long = (call) => {
    const page = Number(inQuery(call));
    const data = range(1, call.id === 2 ? 1000 : 1).map((_, at) => ({
      n: 1000 * page + at,
      note,
      ...(page === 2 && { late: true }),
    }));
    return { body: { data, next_cursor: call.id === 2 && page < 2 ? page + 1 : null } };
  };
  const ALL = ['1.0', ...range(1, 3000).map((_, n) => `2.${n}`), '3.0'];

  test('keeps its place and its columns, also when the output fields change', async () => {
    const submit = job(3, long, { reply: CURSOR });
    const tried = await submit({}, { limit: 2 });
    expect(Object.keys((await server.rows(tried))[0]).slice(-3)).toEqual(['n', 'note', 'late']);

    const run = await submit({ output: { fields: ['n', 'id'] } }, { acceptChanges: true });
    expect(await items(run)).toEqual(ALL);
    expect(target.calls).toHaveLength(5);
  });

  test('is loaded into a table wholly or not at all', async () => {
    await using work = new Workspace();
    const db = new Database(work.path('t.db'));
    using _ = { [Symbol.dispose]: () => db.close() };
    db.exec('CREATE TABLE t (id integer, n integer CHECK (n < 2500), ebatch integer)');
    target.answer = long;
    const output = { database: 'sqlite:t.db', table: 't', fields: ['input.id as id', 'n'], file: 'out.csv' };
    work.write('job.json', {
      input: { text: 'id\n1\n2\n3\n' },
      http: target.http,
      reply: CURSOR,
      output,
      maxFailures: 1,
    });

    const { json } = await work.rowcall('run', 'job.json', '--json');

    expect(json).toMatchObject({ state: 'COMPLETED' });
    expect(db.prepare('SELECT id FROM t').all()).toEqual([{ id: 1 }, { id: 3 }]);
    expect(work.read('out.csv')).toBe('id,n\n1,0\n3,0\n');
  });
});

test('Ctrl-C lets a row finish its pages, also under a rate limit', async () => {
  await using work = new Workspace();
  const list = { input: { text: 'id\n5\n6\n' }, http: target.http, reply: CURSOR, rateLimit: 20, concurrency: 1 };
  work.write('job.json', { ...list, output: { file: 'out.csv', fields: ['input.id as id', 'n'] } });
  Object.assign(target, {
    calls: [],
    answer: (call) => (target.calls.length === 2 && first.child.kill('SIGINT'), byCursor(call)),
  });
  const first = work.start('run', 'job.json');

  expect((await first.ended).code).toBe(3);
  expect((await work.rowcall('run', 'job.json')).code).toBe(0);
  expect(target.calls.map(({ id }) => id).join('')).toBe('555566666');
  expect(work.read('out.csv').trim().split('\n')).toHaveLength(1 + 8 + 10);
});

test('a long result follows its row when a redrive puts another before it', async () => {
  await using work = new Workspace();
  const data = range(1, 2000).map((n) => ({ n, note: 'x'.repeat(200) }));
  const answer = ({ id, url, attempt }) =>
    (url.includes('list') ? { body: { data } } : id === 1 && attempt === 1 && { status: 400 }) || undefined;
  Object.assign(target, { calls: [], answer });
  const db = new Database(work.path('t.db'));
  using _ = { [Symbol.dispose]: () => db.close() };
  db.exec('CREATE TABLE t (id integer, n integer, note text, ebatch integer)');
  const output = {
    database: 'sqlite:t.db',
    table: 't',
    fields: ['input.id as id', 'n', 'note'],
  };
  const nodes = [
    { name: 'find', job: { input: { text: 'id\n1\n2\n' }, http: target.http, maxFailures: 1 } },
    {
      name: 'list',
      from: ['find'],
      job: { http: { url: `${target.http.url}/list` }, reply: { each: 'data' }, output },
    },
  ];
  work.write('flow.json', { name: 'flow', nodes });

  const { json } = await work.rowcall('run', 'flow.json', '--json');
  expect(await work.rowcall('redrive', json.id, '--node', 'find')).toMatchObject({ code: 0 });

  expect(db.prepare('SELECT id, count(*) AS n FROM t GROUP BY id').all()).toEqual([
    { id: 1, n: 2000 },
    { id: 2, n: 2000 },
  ]);
  expect(target.calls).toHaveLength(5);
});
