import { gzipSync } from 'node:zlib';
import { startHttpTarget } from './http-target';
import { idsCalled, keysOf, shareServer } from './shared-server';

const server = shareServer();

/** Runs a job whose rows get these replies in turn. Returns each row's output, or its code and error. */
async function outcomes(replies, job = {}) {
  using target = await startHttpTarget({ answer: ({ id }) => replies[id - 1] });
  const http = { ...target.http, ...job.http };
  const run = await server.run(replies.length, { maxFailures: replies.length, ...job, http });
  const rejects = (await server.rejects(run)).map(({ id, _code, _error }) => [id, `${_code} ${_error}`]);
  const rows = (await server.rows(run)).map(({ id, ...row }) => [id, row]);
  return [...rows, ...rejects].sort(([a], [b]) => a - b).map(([, outcome]) => outcome);
}

const bodies = (...list) => list.map((body) => ({ body }));
const typed = (type, body) => ({ headers: { 'content-type': type }, body });
const fields = (...list) => ({ output: { fields: ['id', ...list] } });
const rejected = (words) => expect.stringContaining(`ERROR_REPLY ${words}`);
const PAGE = typed('text/html', '<!DOCTYPE html><html><head><title>Sign in</title></head></html>');

describe('by default', () => {
  test('a reply that says it failed is rejected with its own words, and the way to overrule that', async () => {
    const replies = bodies(
      { ok: false, error: 'channel_not_found' },
      { success: false, message: 'Card declined' },
      { errors: [{ message: 'Too long', field: 'name' }, 'Taken'] },
      { error: { code: 17, message: 'No such user' } },
      { ok: false },
      { ok: 0, msg: 'Locked' },
      { success: '0', msg: 'Unknown key' },
      '{"ok":0.0,"msg":"No primary"}',
    );

    expect(await outcomes(replies)).toEqual([
      'ERROR_REPLY channel_not_found (If such a reply is no failure, set reply.rejectIf.)',
      rejected('Card declined'),
      rejected('Too long (name); Taken'),
      rejected('No such user (17)'),
      rejected('The reply says that it failed: {"ok":false}'),
      rejected('Locked'),
      rejected('Unknown key'),
      rejected('No primary'),
    ]);
  });

  test('a list of outcomes is judged by its items, and a list that a GET fetches is not', async () => {
    const replies = bodies([{ success: true, errors: [] }], [{ success: false, errors: [{ message: 'Duplicate' }] }]);
    const after = (method) => outcomes(replies, { http: { method }, ...fields('_code') });

    expect(await after('POST')).toEqual([{ _code: '200' }, rejected('Duplicate')]);
    expect(await after('GET')).toEqual([{ _code: '200' }, { _code: '200' }]);
  });

  test('the many ways of saying that there is no error are successes', async () => {
    const none = [false, 0, '0', null, '', ' ', [], {}, [null], { code: 0, message: '' }, { name: [] }];
    const replies = bodies(...none.map((error) => ({ error, errors: error, ok: true })), '{"errors":0.0}', {
      ok: null,
    });

    expect(await outcomes(replies, fields('_code'))).toEqual(replies.map(() => ({ _code: '200' })));
  });

  test('a page of HTML is rejected, but not text that is labelled so or JSON that holds one', async () => {
    const replies = [
      PAGE,
      typed('application/json', PAGE.body),
      typed('text/html', 'OK'),
      { body: { body: PAGE.body } },
    ];
    const page = rejected('The reply is a page of HTML, not JSON: "Sign in"');

    expect(await outcomes(replies)).toMatchObject([page, page, { body: 'OK' }, { body: PAGE.body }]);
  });

  test.each([fields('body'), fields('_code'), { http: { headers: { Accept: 'text/html' } } }])(
    'a page is a success in a job with %j',
    async (job) => expect(await outcomes([PAGE], job)).toEqual([expect.any(Object)]),
  );
});

describe('reply.rejectIf', () => {
  test('replaces the guess, and leaves the check for HTML', async () => {
    const replies = [
      ...bodies({ error: 0.25 }, { state: 'DECLINED', reason: 'No funds' }, { state: 'DECLINED' }),
      PAGE,
    ];
    const reply = { rejectIf: 'reply.state === "DECLINED" && (reply.reason ?? true)' };

    expect(await outcomes(replies, { reply, ...fields('error') })).toEqual([
      { error: 0.25 },
      'ERROR_REPLY No funds',
      'ERROR_REPLY reply.rejectIf holds for the reply {"state":"DECLINED"}',
      rejected('The reply is a page of HTML'),
    ]);
  });

  test('sees the status, the headers and the row, and takes an empty list for no failure', async () => {
    const replies = [
      { status: 202, headers: { 'X-State': 'queued' }, body: {} },
      ...bodies({ problems: [] }, { problems: [{ message: 'Too late' }] }),
    ];
    const rejectIf =
      'status === 202 ? `${row.id} is ${headers["x-state"]}` : reply.problems.filter((it) => it.message)';

    expect(await outcomes(replies, { reply: { rejectIf }, ...fields() })).toEqual([
      'ERROR_REPLY 1 is queued',
      {},
      'ERROR_REPLY Too late',
    ]);
  });

  test('rejects the row if it throws or runs out of stack, and judges the next', async () => {
    const rejectIf = 'reply.deep ? ((f) => f(f))((f) => 1 + f(f)) : reply.card.blocked';

    expect(await outcomes(bodies({}, { deep: true }, { card: {} }), { reply: { rejectIf }, ...fields() })).toEqual([
      rejected("reply.rejectIf failed with TypeError: cannot read property 'blocked' of undefined"),
      rejected('reply.rejectIf failed with'),
      {},
    ]);
  });

  test.each([
    ['reply.state ===', /is not a JavaScript expression/],
    ['reply.state = "DECLINED"', /To compare, write ===/],
    ['status === 202 && state', /"state" is not one of reply, status, headers, row/],
    ['process.env.HOME', /"process" is not one of/],
    ['reply.id !== row.Id', /no column "Id"/],
    ['headers["X-State"]', /Write headers\["x-state"\]/],
    ['(reply) => reply.failed', /not a function/],
  ])('%s is refused before the first call', async (rejectIf, message) => {
    using target = await startHttpTarget();

    await expect(server.run(1, { http: target.http, reply: { rejectIf } })).rejects.toThrow(message);
    expect(target.calls).toEqual([]);
  });

  test('lets a run go on that the guess ended, and warns of the rows that are done', async () => {
    using target = await startHttpTarget({ answer: ({ id }) => ({ body: { error: id - 1 } }) });
    const submit = server.job(3, { http: target.http });

    expect(await submit()).toMatchObject({ result: 'FAILED', message: expect.stringContaining('reply.rejectIf') });
    expect(await submit({ reply: { rejectIf: 'false' } })).toMatchObject({
      result: 'COMPLETED',
      report: { warnings: [expect.stringContaining('reply.rejectIf was unset and is now "false"')] },
    });
    expect(idsCalled(target)).toEqual([1, 2, 2, 3]);
  });
});

test('reply.retryIf waits like throttling: it spends no attempts, and gives up in time', async () => {
  const answer = ({ id, attempt }) => (id === 2 || attempt < 4 ? { body: { error: 'ratelimited' } } : {});
  using target = await startHttpTarget({ answer });
  const retry = { attempts: 2, maxThrottleWait: { nanos: 50e6 } };
  const run = await server.run(2, { http: target.http, reply: { retryIf: 'reply.error === "ratelimited"' }, retry });

  expect(run).toMatchObject({ result: 'FAILED', rows: { succeeded: 1, rejected: 0 } });
  expect(run.message).toMatch(/maxThrottleWait.*ratelimited/);
  expect(new Set(target.calls.map(({ key }) => key)).size).toBe(2);
});

test('a limited run shows what was made of each reply', async () => {
  using target = await startHttpTarget({ answer: ({ id }) => ({ body: { ok: id === 1, used: 7 } }) });
  const submit = server.job(3, { http: target.http, maxFailures: 1, cost: { of: 'used' } });

  expect((await submit({}, { limit: 2 })).report.samples.map(({ reply }) => reply)).toEqual([
    '200 {"ok":true,"used":7}\n  Cost: 7',
    expect.stringMatching(
      /^200 {"ok":false,"used":7}\n {2}Cost: 7\n {2}Line 3 is rejected as ERROR_REPLY: The reply says/,
    ),
  ]);
});

describe('output fields', () => {
  test('read headers in any case, repeated, large or in UTF-8', async () => {
    const [big, name] = ['x'.repeat(100_000), Buffer.from('Zoë €').toString('latin1')];
    const headers = { Location: '/orders/7', link: ['<a>', '<b>'], big, name };
    const job = fields(...['LOCATION', 'link', 'big', 'name', 'none'].map((it) => `_headers.${it} as ${it}`));

    expect(await outcomes([{ headers, body: Buffer.from('{}') }], job)).toEqual([
      { LOCATION: '/orders/7', link: '<a>, <b>', big, name: 'Zoë €', none: null },
    ]);
  });

  test('read JSON inside a text, and reject a text that is none', async () => {
    const texts = ['{"kind":"a"}', '```json\n{"kind":"```"}\n```\n', '```{"kind":[1]}```', '{}', 'Sorry, no.', null];
    const replies = bodies(...texts.map((text) => ({ choices: [{ text }] })));

    expect(await outcomes(replies, fields('json(choices[0].text).kind as kind'))).toEqual([
      { kind: 'a' },
      { kind: '```' },
      { kind: [1] },
      { kind: null },
      'ERROR_REPLY The text at choices[0].text is not JSON: "Sorry, no."',
      'ERROR_REPLY The reply has no text at choices[0].text.',
    ]);
  });
});

test('no byte of a reply is replaced', async () => {
  const bytes = (text) => Buffer.from(text, 'latin1');
  const replies = [
    typed('text/plain; charset=windows-1252', bytes('5 \x80')),
    typed('text/plain; charset=iso-8859-1', bytes('\x93caf\xe9\x94')),
    typed('application/json', Buffer.from('\uFEFF{"body":"ü"}', 'utf16le')),
    { headers: { 'content-encoding': 'gzip' }, body: gzipSync('\uFEFF{"body":"ü"}') },
    typed('image/png; charset=utf-8', bytes('\x89PNG\0\xff')),
    typed('application/pdf', bytes('%PDF')),
    typed('application/x-unheard-of', bytes('\xff\x00')),
    typed('application/octet-stream', bytes('{"body":1}')),
    typed('application/json', bytes('{"body":"caf\xe9"}')),
    { status: 400, ...typed('text/plain', bytes('caf\xe9')) },
  ];

  expect(await outcomes(replies, fields('body'))).toEqual([
    ...['5 €', '“café”', 'ü', 'ü', 'iVBORwD/', 'JVBERg==', '/wA=', 1].map((body) => ({ body })),
    expect.stringMatching(/^200 .*not valid utf-8/),
    '400 Bad Request: caf\\xe9',
  ]);
});

describe('in a batch', () => {
  const itemsOf = ({ body }) => JSON.parse(body).items;
  const sent = ({ calls }) => calls.map((call) => itemsOf(call).map(({ id }) => +id));
  const start = (reply) => startHttpTarget({ answer: (call) => ({ body: reply(itemsOf(call), call) }) });
  const batchJob = ({ origin }, job) => ({
    http: { url: `${origin}/1` },
    batch: { field: 'items', results: 'results', size: 4 },
    ...fields('of'),
    ...job,
  });
  const paired = (...ids) => ids.map((id) => ({ id: `${id}`, of: `${id}` }));

  test('a failed result that ends the run costs the others nothing', async () => {
    let broken = ['2', '3'];
    using target = await start((items) => ({
      errors: items.some(({ id }) => broken.includes(id)),
      results: items.map(({ id }) => (broken.includes(id) ? { error: `No ${id}` } : { of: id })),
    }));
    const submit = server.job(6, batchJob(target));

    expect(await submit()).toMatchObject({
      result: 'FAILED',
      rows: { succeeded: 2, rejected: 0 },
      message: expect.stringContaining('Line 3 failed with ERROR_REPLY: No 2'),
    });
    broken = [];
    expect(await server.rows(await submit())).toEqual(paired(1, 2, 3, 4, 5, 6));
    expect(sent(target)).toEqual([
      [1, 2, 3, 4],
      [2, 3],
      [5, 6],
    ]);
    expect(new Set(target.calls.map(({ key }) => key)).size).toBe(3);
  });

  test.each([{}, { results: [] }, { results: [{}, {}] }])(
    'a reply that fails, with %j, rejects every row',
    async (rest) => {
      using target = await start(() => ({ ok: false, error: 'Over quota', ...rest }));
      const run = await server.run(2, batchJob(target, { maxFailures: 2 }));

      expect((await server.rejects(run)).map(({ _error }) => _error.slice(0, 10))).toEqual([
        'Over quota',
        'Over quota',
      ]);
    },
  );

  test('retryIf calls the whole batch again, or only the rows for which it holds', async () => {
    using target = await start((items, { attempt }) => {
      if (attempt === 1) return { error: 'busy' };
      return { results: items.map(({ id }) => (id > attempt ? { error: 'busy' } : { of: id })) };
    });
    const run = await server.run(4, batchJob(target, { reply: { retryIf: 'reply.error === "busy"' } }));

    expect(await server.rows(run)).toEqual(paired(1, 2, 3, 4));
    expect(sent(target)).toEqual([[1, 2, 3, 4], [1, 2, 3, 4], [3, 4], [4]]);
    expect(new Set(target.calls.map(({ key }) => key)).size).toBe(3);
  });

  test.each([0, 1])('results that are numbered from %i are paired by their index', async (first) => {
    using target = await start((items) => ({
      results: items.map(({ id }, at) => ({ index: first + at, of: id })).reverse(),
    }));

    const run = await server.run(6, batchJob(target, { parameters: { index: 'products' } }));

    expect(await server.rows(run)).toEqual(paired(1, 2, 3, 4, 5, 6));
  });

  test.each([
    ['a zero that is left out', [{ index: 2, of: '3' }, { index: 1, of: '2' }, { of: '1' }], [1, 2, 3]],
    ['a failure among those from 0', [{ index: 2, of: '3' }, { index: 0, of: '1' }, { error: 'No' }], [1, 3]],
    ['a failure among those from 1', [{ error: 'No' }, { index: 3, of: '3' }, { index: 1, of: '1' }], [1, 3]],
    ['a failure after those from 1', [{ index: 1, of: '1' }, { index: 2, of: '2' }, { error: 'No' }], [1, 2]],
    ['an index that numbers nothing', [{ index: 57, of: '1' }, { of: '2' }, { index: 1, of: '3' }], [1, 2, 3]],
  ])('one result may have no index: %s', async (_, results, ids) => {
    using target = await start(() => ({ results }));
    const run = await server.run(3, batchJob(target, { maxFailures: 1 }));

    expect(await server.rows(run)).toEqual(paired(...ids));
  });

  test('results that neither index nor position can pair fail the run', async () => {
    using target = await start(() => ({ results: [{ index: 2, of: '3' }, { of: '1' }, { of: '2' }] }));
    const run = await server.run(3, batchJob(target));

    expect(run).toMatchObject({ result: 'FAILED', rows: { succeeded: 0, rejected: 0 } });
    expect(run.message).toContain('Set batch.size to 1');
  });

  test('an index that the items have of their own pairs nothing', async () => {
    using target = await start((items) => ({ results: items.map(({ id, index }) => ({ index: +index, of: id })) }));
    const run = await server.run(0, batchJob(target, { input: { text: 'id,index\n1,2\n2,0\n3,1\n' } }));

    expect(await server.rows(run)).toEqual(paired(1, 2, 3));
  });
});

test('a redrive has a new key after an error reply, and the same where the call may have taken effect', async () => {
  const first = [{ body: { error: 'No' } }, { body: { text: 'Sorry' } }, PAGE];
  const answer = ({ id, attempt }) => (attempt === 1 ? first[id - 1] : { body: { text: '1' } });
  using target = await startHttpTarget({ answer });
  const run = await server.run(3, {
    http: { ...target.http, method: 'POST' },
    maxFailures: 3,
    ...fields('json(text)'),
  });

  expect(await server.client.handle(run.id).redrive()).toMatchObject({ rows: { succeeded: 3 } });
  expect([1, 2, 3].map((id) => new Set(keysOf(target, id)).size)).toEqual([2, 2, 1]);
});

test('a GraphQL error rejects the result that its path leads to, whatever rejectIf says', async () => {
  const body = { data: { add: [{}, null, {}] }, errors: [{ message: 'Taken', path: ['add', 1, 'name'] }] };
  using target = await startHttpTarget({ answer: () => ({ body }) });
  const graphql = { query: 'mutation ($ids: [ID!]!) { add(ids: $ids) { name } }', variables: { ids: ['{id}'] } };
  const batch = { field: 'ids', results: 'data.add' };
  const run = await server.run(3, {
    http: { url: target.origin, graphql },
    batch,
    reply: { rejectIf: 'false' },
    maxFailures: 3,
  });

  expect(await server.rejects(run)).toMatchObject([{ id: '2', _error: 'Taken' }]);
});

test('a credential that an error reply echoes is masked', async () => {
  const http = { headers: { authorization: 'Bearer hunter2-hunter2' } };

  expect(await outcomes(bodies({ error: 'Bad token Bearer hunter2-hunter2' }), { http })).toEqual([
    rejected('Bad token Bearer ***'),
  ]);
});
