import { gunzipSync, gzipSync } from 'node:zlib';
import { readFileSync } from 'node:fs';
import { startRowcall } from 'rowcall/testing';
import { Status } from '#sdk';
import { startTarget, TARGET_PROTO } from '../../support/target';
import { Workspace } from '../../support/workspace';

const CLEAN = 'id,name,amount\n1,Müller,1234.5\n2,"Lee, Ann",7.25\n';
const REQUESTS = [
  { id: '1', name: 'Müller', amount: 1234.5, region: '' },
  { id: '2', name: 'Lee, Ann', amount: 7.25, region: '' },
];

let work, rowcall, target;

beforeAll(async () => {
  work = new Workspace();
  work.write('target.proto', readFileSync(TARGET_PROTO));
  [rowcall, target] = await Promise.all([startRowcall({ files: work.folder }), startTarget()]);
});
beforeEach(() => (target.calls = []));
afterAll(async () => {
  await rowcall.close();
  await work.close();
  target.stop();
});

const requests = () => target.calls.map(({ request }) => request);

function run(content, settings = {}, rest = {}) {
  work.write('in.csv', content);
  return rowcall.run({ input: { file: 'in.csv', ...settings }, grpc: target.grpc, ...rest });
}

test.each([
  ['a BOM and CRLF', `\uFEFF${CLEAN.replaceAll('\n', '\r\n')}`],
  ['CR and no last line end', CLEAN.trimEnd().replaceAll('\n', '\r')],
  ['UTF-16 and tabs', Buffer.from('\uFEFFid\tname\tamount\n1\tMüller\t1234.5\n2\tLee, Ann\t7.25\n', 'utf16le')],
  ['a sep= line and decimal commas', 'sep=;\nid;name;amount\n1;Müller;1.234,50\n2;Lee, Ann;7,25\n'],
  ['thousands marks and 1.0 for 1', 'id,name,amount\n1.0,Müller,"1,234.50"\n2.0,"Lee, Ann",7.25\n'],
  ['capitals and spaces', 'ID, Name, AMOUNT\n1, Müller, 1234.5\n2, "Lee, Ann", 7.25\n'],
  ['trailing separators and empty rows', 'id|name|amount|\n1|Müller|1234.5|\n|||\n\n2|Lee, Ann|7.25|\n'],
  ['a title', `Customer export\n\n${CLEAN}`],
  ['comments', `# Exported on Monday\n${CLEAN}# The end\n`],
  ['gzip', gzipSync(CLEAN)],
  ['JSON Lines', '{"id":1,"name":"Müller","amount":1234.5}\n{"amount":7.25,"id":"2","name":"Lee, Ann"}\n'],
])('a file with %s makes the same calls as a clean one', async (_, content) => {
  expect((await run(content)).result).toBe('COMPLETED');
  expect(requests()).toEqual(REQUESTS);
});

test.each([
  ['encoding', Buffer.from(CLEAN, 'latin1'), 'windows-1252', { name: 'Müller' }],
  ['fields', '1,Müller,1234.5\n2,Lee,7.25\n', ['id', 'name', 'amount'], { id: '1' }],
  ['decimalMark', 'id;amount\n1;1,234\n', ',', { amount: 1.234 }],
  ['comment', 'name,id\n#1 Pizza,1\nLee,2\n', '', { name: '#1 Pizza' }],
])('an ambiguous file is refused until %s settles it', async (setting, content, value, firstRequest) => {
  const refusal = { code: Status.INVALID_ARGUMENT, message: expect.stringContaining(setting) };
  await expect(run(content)).rejects.toMatchObject(refusal);
  expect(requests()).toEqual([]);

  await run(content, { [setting]: value });
  expect(requests()[0]).toMatchObject(firstRequest);
});

test('a near miss of a field is refused until it is mapped', async () => {
  const content = CLEAN.replace('amount', 'amout');
  await expect(run(content)).rejects.toThrow(/amout.*amount/);

  await run(content, {}, { mapping: { amount: 'amout' } });
  expect(requests()).toEqual(REQUESTS);
});

test('the report says what was skipped', async () => {
  expect((await run(`Customer export\n\n${CLEAN}`)).report.skipped.join()).toMatch(/above the header/);
});

test('a file with no header gives an output with none', async () => {
  await run('3,2\n', { fields: ['id', 'amount'] }, { output: { file: 'out.csv', fields: ['id', 'score', 'flagged'] } });

  expect(work.read('out.csv')).toBe('3,4,false\n');
});

test('gzipped JSON Lines output keeps the types of the reply, zero and false included', async () => {
  await run('id,amount\n1,\n', {}, { output: { file: 'out.jsonl.gz' } });

  expect(gunzipSync(readFileSync(work.path('out.jsonl.gz'))).toString()).toBe(
    '{"id":"1","amount":"","score":0,"tier":"plain","flagged":false}\n',
  );
});

test('a workbook that one job writes is read by the next', async () => {
  await run(CLEAN, {}, { grpc: undefined, output: { file: 'copy.xlsx' } });

  await rowcall.run({ input: { file: 'copy.xlsx' }, grpc: { ...target.grpc, proto: 'target.proto' } });

  expect(requests()).toEqual(REQUESTS);
});
