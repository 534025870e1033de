import { Workspace } from '../../support/workspace';
import { startHttpTarget } from '../resilience/http-target';

const SPARSE = '{"id":1,"title":"Buyer"}\n{"id":2,"phone":""}\n{"id":3,"phone":null}\n';
const SHEET = 'id,title,phone\n1,Buyer,\n2,,555\n';

let work, target, patch;
beforeEach(async () => {
  work = new Workspace();
  target = await startHttpTarget();
  patch = { ...target.http, method: 'PATCH' };
  work.write('sparse.jsonl', SPARSE);
  work.write('sheet.csv', SHEET);
});
afterEach(async () => {
  target[Symbol.dispose]();
  await work.close();
});

async function sent(job, ...flags) {
  work.write('job.json', job);
  expect(await work.rowcall('run', 'job.json', flags)).toMatchObject({ code: 0 });
  return target.calls.splice(0).map(({ body }) => body);
}

/** A workflow whose last node patches with what the first one gives. */
const after = (job) => ({
  nodes: [
    { name: 'first', job },
    { name: 'patch', from: ['first'], job: { http: patch } },
  ],
});
const script = (file, route) => ({
  input: { file },
  script: { source: `export function consume(row: any, ctx: any) { ctx.route(${route}); }` },
});

test('each row of JSON Lines sends its own keys, also from another node', async () => {
  const lines = SPARSE.trim().split('\n');
  expect(await sent({ input: { file: 'sparse.jsonl' }, http: patch })).toEqual(lines);
  expect(await sent(after({ input: { file: 'sparse.jsonl' }, partition: { fixedCount: 2 } }), '--fresh')).toEqual(
    lines,
  );
});

test('the blank cells of CSV and of a workbook are left out', async () => {
  const filled = ['{"id":"1","title":"Buyer"}', '{"id":"2","phone":"555"}'];
  expect(await sent({ input: { file: 'sheet.csv' }, http: patch, output: { file: 'sheet.xlsx' } })).toEqual(filled);
  const mapping = { score: '' };
  expect(await sent({ input: { file: 'sheet.xlsx' }, http: patch, mapping })).toEqual(filled);
});

test.each([
  ['sparse.jsonl', 'row', SPARSE.trim().split('\n')],
  [
    'sparse.jsonl',
    '{ id: row.id, tel: row.phone, boss: null, also: [row.phone][0], tier: row.id > 2 ? 1 : null }',
    [
      '{"id":1,"boss":null,"tier":null}',
      '{"id":2,"tel":"","boss":null,"also":"","tier":null}',
      '{"id":3,"tel":null,"boss":null,"also":null,"tier":1}',
    ],
  ],
  ['sparse.jsonl', '{ ...row, title: undefined }', ['{"id":1}', '{"id":2,"phone":""}', '{"id":3,"phone":null}']],
  [
    'sparse.jsonl',
    '{ ...row, title: row.id < 3 ? null : row.title, boss: null }',
    [
      '{"id":1,"title":null,"boss":null}',
      '{"id":2,"title":null,"phone":"","boss":null}',
      '{"id":3,"phone":null,"boss":null}',
    ],
  ],
  [
    'sheet.csv',
    "row.id === '1' ? { id: row.id, tel: row.phone } : { id: row.id, title: null }",
    ['{"id":"1"}', '{"id":"2","title":null}'],
  ],
])('from %s, a script that routes %s', async (file, route, bodies) => {
  expect(await sent(after(script(file, route)))).toEqual(bodies);
});

test('a redrive sends what the row had, and a null that was taken out of the file is not sent again', async () => {
  target.answer = ({ body }) => (body.includes('null') ? { status: 400 } : undefined);
  work.write('job.json', { input: { file: 'sparse.jsonl' }, http: patch, maxFailures: 1 });
  const { json: run } = await work.rowcall('run', 'job.json', '--json');
  await work.rowcall('redrive', run.id);
  expect(target.calls.splice(0).slice(2)).toMatchObject([
    { body: '{"id":3,"phone":null}' },
    { body: '{"id":3,"phone":null}' },
  ]);

  const strict = { name: 'strict', input: { file: 'sparse.jsonl' }, http: patch };
  work.write('job.json', strict);
  expect((await work.rowcall('run', 'job.json')).code).not.toBe(0);
  target.calls.length = 0;
  work.write('sparse.jsonl', SPARSE.replace(',"phone":null', ''));
  expect(await sent(strict)).toEqual(['{"id":3}']);
});
