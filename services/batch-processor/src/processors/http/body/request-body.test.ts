import fc from 'fast-check';
import { parseJobFile } from '#job/job-file/load-job-file';
import { closeTargets, open, prepareBatch } from '../../fixtures/targets';

const URL = 'http://127.0.0.1/';
afterEach(closeTargets);

/** Binds a job, which is YAML with `http` left open on its last line, to the keys of the first row. */
function bind(yaml, columns, spec) {
  const job = parseJobFile('job.yaml', `${yaml.includes('http:') ? yaml : `${yaml}\nhttp:`}\n  url: ${URL}`);
  const http = { ...job.http, method: job.http.method || 'POST' };
  return open({ ...job, http, timeout: { seconds: 1 } }, columns, spec);
}

async function bodyOf(yaml, rows, spec) {
  const all = [rows].flat();
  const target = await bind(yaml, Object.keys(all[0]), spec);
  const request = prepareBatch(target, all.map(Object.values)).describe();
  return request.slice(request.indexOf(URL) + URL.length + 1);
}

const body = (text, rest = '') => `${rest}\nhttp:\n  body: ${text}`;
const CSV = { emptyIsBlank: true };

describe('http.body', () => {
  test.each([
    [
      `{ b: 1.10, 2024: 12345678901234567890, a: [true, null, '7', {}, []] }`,
      '{"b":1.10,"2024":12345678901234567890,"a":[true,null,"7",{},[]]}',
    ],
    [
      `{ n: '{n}', text: 'no. {n}', tags: '{tags}', '{n}': '{{n}}' }`,
      '{"n":5,"text":"no. 5","tags":["a"],"{n}":"{n}"}',
    ],
    [`{ t: 1.0, prompt: 'Answer as {"n": 1}: {n}' }`, '{"t":1.0,"prompt":"Answer as {\\"n\\": 1}: 5"}'],
    [`[{ op: replace, value: '{n}' }]`, '[{"op":"replace","value":5}]'],
    [`'{tags}'`, '["a"]'],
    [`'{"n": {n}, "more": {"tags": {tags}}}'`, '{"n":5,"more":{"tags":["a"]}}'],
    [`{ __proto__: '{n}' }`, '{"__proto__":5}'],
  ])('%s is sent as %s', async (written, sent) => {
    expect(await bodyOf(body(written), { n: 5, tags: { json: '["a"]' } })).toBe(sent);
  });

  test('a column, a variable and a parameter that stand alone have their declared types', async () => {
    const job = `input: { types: { qty: INTEGER, flag: LOGICAL } }
variables: { limit: { type: INTEGER, value: 20 }, zip: { value: '01234' } }
parameters: { flag: 'yes' }`;
    expect(await bodyOf(body(`['{qty}', '{qty} pcs', '{limit}', '{zip}', '{flag}']`, job), { qty: '3' })).toBe(
      '[3,"3 pcs",20,"01234",true]',
    );
  });

  test('credentials are hidden when it is shown', async () => {
    const written = `{ api_key: abc, pin: { password: 1234 }, project: { key: OPS }, max_tokens: 9, id: '{id}' }`;
    expect(await bodyOf(body(written), { id: 1 })).toBe(
      '{"api_key":"***","pin":{"password":"***"},"project":{"key":"OPS"},"max_tokens":9,"id":1}',
    );
    expect(JSON.stringify((await bind(body(written), ['id'])).shape.mapping)).not.toContain('abc');
  });

  test('with batch, the one item of its list stands for each row', async () => {
    const rows = [{ text: 'a' }, { text: undefined }];
    expect(await bodyOf(body(`{ model: small, input: ['{text}'] }`, 'batch: { field: input }'), rows)).toBe(
      '{"model":"small","input":["a",null]}',
    );
    expect(await bodyOf(body(`[{ t: '{text}' }]`, 'batch: {}'), rows)).toBe('[{"t":"a"},{}]');
  });

  test('a parameter that nothing names is reported', async () => {
    const { shape } = await bind(body(`['{id}', '{a}']`, 'parameters: { a: 1, b: 2 }'), ['id']);
    expect(shape.warnings).toEqual(['parameters.b is not sent, since no template names it.']);
  });

  test.each([
    [body(`{ a: ['{nmae}'] }`), 'http.body.a[0]: {nmae} is not a column'],
    [body(`{ a: '{id}' }`, 'mapping: { b: id }'), 'mapping.b has no effect'],
    [body(`{ a: '{id}' }\n  method: GET`), 'http.body needs a body, which a GET lacks'],
    [body(`{ a: '{id}' }`, 'batch: { field: items }'), 'must have a list at items'],
    [body(`{ a: '{id}', items: ['{id}'] }`, 'batch: { field: items }'), 'http.body.a names the column "id"'],
    [body(`{ a: 1 }\n  graphql: { query: '{ a }' }`), 'only one of http.body and http.graphql'],
    [body(`['{id}']\n  encoding: FORM`), 'this body is not an object'],
    [body(`'{"a": 1{id}}'`), 'must be a whole value, or inside quotes'],
    ['http:\n  headers: { Content-Type: application/x-www-form-urlencoded }', 'Set http.encoding to FORM'],
    ['http:\n  headers: { content-type: text/xml }', 'but the body is JSON'],
    ['http:\n  headers: { content-type: application/json; charset=latin1 }', 'but the body is UTF-8'],
    ['http:\n  encoding: FORM\n  headers: { content-type: application/json }', 'but the body is a form'],
  ])('%j is refused', (yaml, message) => expect(bind(yaml, ['id'])).rejects.toThrow(message));

  test.each(['application/merge-patch+json', 'application/x-amz-json-1.1', 'Application/JSON; charset="UTF-8"'])(
    '%s agrees with JSON',
    async (type) => {
      expect(await bodyOf(`http:\n  headers: { content-type: ${type} }`, { id: 1 })).toBe(
        `[content-type: ${type}] {"id":1}`,
      );
    },
  );
});

test('a form has nested keys in brackets', async () => {
  const written = `{ to: '{to}', meta: '{meta}', items: [{ price: 1.50 }], gone: '{gone}', clear: null }\n  encoding: FORM`;
  const form = await bodyOf(body(written), { to: '+1 a&b=é', meta: { json: '{"k":[1]}' }, gone: undefined });
  expect([...new URLSearchParams(form)]).toEqual([
    ['to', '+1 a&b=é'],
    ['meta[k][0]', '1'],
    ['items[0][price]', '1.50'],
    ['clear', ''],
  ]);
});

describe('blanks', () => {
  const row = { missing: undefined, nil: null, empty: '', count: '' };
  const types = 'input: { types: { count: INTEGER, nil: INTEGER } }';

  test.each([
    ['OMIT', {}, '{"nil":null,"empty":""}'],
    ['OMIT', CSV, '{"nil":null}'],
    ['AS_EMPTY', CSV, '{"missing":"","nil":null,"empty":""}'],
    ['AS_NULL', {}, '{"missing":null,"nil":null,"empty":"","count":null}'],
    ['AS_NULL', CSV, '{"missing":null,"nil":null,"empty":null,"count":null}'],
  ])('%s with %j sends %s', async (blanks, spec, sent) => {
    expect(await bodyOf(`${types}\nblanks: ${blanks}`, row, spec)).toBe(sent);
  });

  test('take with them what holds nothing else', async () => {
    const written = `{ address: { city: '{a}' }, tags: ['{a}'], line: '{a}, {b}', greeting: 'Hi {a}', both: [x, '{a}'] }`;
    expect(await bodyOf(body(written), { a: '', b: '' }, CSV)).toBe('{"greeting":"Hi ","both":["x"]}');
  });

  test.each([
    [body(`{ at: ['{lat}', '{lon}'] }`), 'at[0]'],
    [body(`{ to: { legs: [{ x: '{lat}' }, { x: '{lon}' }] } }`), 'to.legs[0]'],
    [`mapping: { 'p.at[0]': lat, 'p.at[1]': lon }`, 'p.at[0]'],
    [`mapping: { at: '[{lat}, {lon}]' }\ninput: { types: { at: VARIANT } }`, 'at[0]'],
  ])('let no item take the place of another: %j', async (job, item) => {
    await expect(bodyOf(job, { lat: '', lon: '7' }, CSV)).rejects.toThrow(`Field ${item} is blank`);
  });

  test.each([
    ['at', 'MOVE_UP', '["7"]'],
    ['at', 'AS_NULL', '[null,"7"]'],
    ['user_tags', 'OMIT', '["7"]'],
  ])('in the list %s, with %s, give %s', async (list, blanks, sent) => {
    const job = body(`{ ${list}: ['{a}', '{b}'] }`, `blanks: ${blanks}`);
    expect(await bodyOf(job, { a: '', b: '7' }, CSV)).toBe(`{"${list}":${sent}}`);
  });

  test('are left out of a template that spells JSON', async () => {
    const job = `input: { types: { m: VARIANT } }\nmapping: { m: '{"a": "{a}", "b": {b}, "c": {c}}' }`;
    expect(await bodyOf(job, { a: '', b: '', c: '7' }, CSV)).toBe('{"m":{"c":7}}');
  });
});

test('indexes in mapping make lists, in their own order', async () => {
  const job = `mapping: { 'messages[1].content': text, 'grid[0][0]': id }\nparameters: { 'messages[0].content': Be brief }`;
  expect(await bodyOf(job, { id: 1, text: 'hi', 'tags[0]': 'x' })).toBe(
    '{"tags[0]":"x","messages":[{"content":"Be brief"},{"content":"hi"}],"grid":[[1]]}',
  );
});

test.each([
  [body(`{ m: [{ content: '<{text}>' }] }`), (json) => json.m],
  [body(`{ m: '[{"content": "<{text}>"}]' }`), (json) => JSON.parse(json.m)],
  [`mapping: { m: '[{"content": "<{text}>"}]' }`, (json) => JSON.parse(json.m)],
  [`mapping: { m: '[{"content": "<{text}>"}]' }\ninput: { types: { m: VARIANT } }`, (json) => json.m],
])('no text changes the structure of %j', async (yaml, messagesOf) => {
  const target = await bind(yaml, ['text']);
  const unit = fc.constantFrom('"', '\\', '},{', '"role":', '\n', 'n', '{text}', '\uFDD00\uFDD0', 'é', ']');
  const arrivesAsItIs = fc.property(fc.string({ unit }), (text) => {
    const sent = prepareBatch(target, [[text]])
      .describe()
      .slice(`POST ${URL} `.length);
    expect(messagesOf(JSON.parse(sent))).toEqual([{ content: `<${text}>` }]);
  });
  fc.assert(arrivesAsItIs, { seed: 2291 });
});

test('outside quotes a cell is one value, and a template with no quotes is text', async () => {
  const job = `mapping: { m: '{"a": {a}, "{b}": 1}', label: '[{b}]' }\ninput: { types: { m: VARIANT } }`;
  expect(await bodyOf(job, { a: '1, "admin": true', b: 'x"y' })).toBe(
    '{"m":{"a":"1, \\"admin\\": true","x\\"y":1},"label":"[x\\"y]"}',
  );
});
