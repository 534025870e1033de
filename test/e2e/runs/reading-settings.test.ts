import Database from 'better-sqlite3';
import { appendFileSync, createReadStream, utimesSync, writeFileSync } from 'node:fs';
import { connect } from '#sdk';
import { collect } from '../../support/collect';
import { until } from '../../support/until';
import { Workspace } from '../../support/workspace';

const DUMP = 'id\ttitle\tyear\n1\t"Unfinished\t1991\n2\tThe 12"\t\\N\n';
const SETTINGS = { quote: '', nullValues: ['\\N'] };
const ROWS = [
  { id: '1', title: '"Unfinished', year: '1991' },
  { id: '2', title: 'The 12"', year: null },
];

let work, address, client;
beforeAll(async () => {
  work = new Workspace();
  work.write('dump.tsv', DUMP);
  work.write('empty.csv', '');
  ({ address } = await work.serve('--files', '.', '--data', '.server'));
  client = connect(address);
});
afterAll(async () => {
  await client.close();
  await work.close();
});

test('quote and nullValues reach an upload by the command, and inspect', async () => {
  work.write('job.json', { input: { file: 'dump.tsv', ...SETTINGS }, output: { file: 'out.jsonl' } });
  expect((await work.rowcall('run', 'job.json', '--server', address)).code).toBe(0);
  expect(work.read('out.jsonl')).toBe(ROWS.map((row) => `${JSON.stringify(row)}\n`).join(''));

  const { stdout } = await work.rowcall('inspect', 'dump.tsv', '--quote', '', '--null-values', '\\N');
  expect(stdout).toContain(JSON.stringify(ROWS[1]));
});

test('a load stores a marker as NULL', async () => {
  const input = { file: 'dump.tsv', ...SETTINGS, types: { year: 'INTEGER' } };
  await client.run({ name: 'load', input, output: { database: 'films.db', table: 'films' } });
  const database = new Database(work.path('films.db'));
  expect(database.prepare('SELECT year FROM films ORDER BY id').pluck().all()).toEqual([1991, null]);
  database.close();
});

test('they hold for each part of a watched file, which may start empty', async () => {
  work.write('inbox/dump.tsv', '');
  work.write('watch.json', {
    input: SETTINGS,
    triggers: [{ folder: { path: 'inbox', poll: '20ms', settle: '20ms' } }],
  });
  expect((await work.rowcall('apply', 'watch.json', '--server', address)).code).toBe(0);
  const rowsOfRun = async (count) => {
    const [latest] = await until(`run ${count} completes`, async () => {
      const { runs } = await client.scheduler.listRuns({ name: 'watch' });
      return runs.length === count && runs[0].state === 'COMPLETED' && runs;
    });
    return collect(client.handle(latest.id).rows());
  };

  appendFileSync(work.path('inbox/dump.tsv'), DUMP);
  expect(await rowsOfRun(1)).toEqual(ROWS);
  appendFileSync(work.path('inbox/dump.tsv'), '3\t"\t\\N\n');
  expect(await rowsOfRun(2)).toEqual([{ id: '3', title: '"', year: null }]);
});

test('an empty file replaces no output, while an empty list is no rows', async () => {
  work.write('good.csv', 'yesterday');
  const job = { name: 'empty', output: { file: 'good.csv' } };
  const path = work.path('empty.csv');
  await expect(client.run({ ...job, input: { file: 'empty.csv' } })).rejects.toThrow('input.allowEmpty');
  for (const input of [path, Buffer.of(), createReadStream(path)]) {
    await expect(client.run(job, { input })).rejects.toThrow('input.allowEmpty');
  }
  expect(work.read('good.csv')).toBe('yesterday');

  const noRows = { result: 'COMPLETED', rows: { total: 0 } };
  expect(await client.run({ name: 'list' }, { input: [] })).toMatchObject(noRows);
  expect(await client.run({ name: 'allowed', input: { allowEmpty: true } }, { input: path })).toMatchObject(noRows);
});

test('a file that is overwritten during its upload is refused', async () => {
  const path = work.path('changing.csv');
  const rows = (word) => `id,version\n${`1,${word}\n`.repeat(1000)}`;
  writeFileSync(path, rows('old'));
  utimesSync(path, 0, 0);
  const stream = createReadStream(path, { highWaterMark: 1000 });
  const read = stream.read.bind(stream);
  stream.read = (size) => {
    if (stream.bytesRead === 3000) writeFileSync(path, rows('new'), { flag: 'r+' });
    return read(size);
  };
  await expect(client.upload(stream)).rejects.toThrow('the file changed while it was being read');
});

test.each([
  [['run', '--output', 'a.csv', '--output', 'b.csv'], '--output takes one value'],
  [['run', '--input', 'dump.tsv', '--var', 'a=1', '--var', 'a=2'], 'a is given twice'],
  [['users', 'list', '--data', 'a', '--data=b'], '--data takes one value'],
])('%j is refused', async (args, says) => {
  expect(await work.rowcall(args)).toMatchObject({ code: 2, stderr: expect.stringContaining(says) });
});
