import { Status } from 'nice-grpc';
import { connect } from '#sdk';
import { Workspace } from '../../support/workspace';
import { scoring } from '../scoring';

test.each(['itself', 'a server'])(
  'a pattern given to %s is one input, whose rejects name their files',
  async (where) => {
    const settings = {
      input: { file: 'days [old]/*.csv' },
      output: { file: 'out.csv', fields: ['id', 'score'] },
      rejects: { file: 'bad.csv' },
      maxFailures: 5,
    };
    await using setup = await scoring(0, settings);
    const { work, target } = setup;
    const server = where === 'itself' ? [] : ['--server', (await work.serve()).address];
    work.write('days [old]/b.csv', 'amount,id\n-3,3\n4,4\n');
    work.write('days [old]/a.csv', 'id,amount\n1,-1\n2,2\n');
    work.write('days [old]/ab.csv', 'id,amount\n');
    work.write('days [old]/.hidden.csv', 'other\n1\n');
    target.before = ({ request }) =>
      request.amount < 0 ? Promise.reject({ code: Status.INVALID_ARGUMENT, details: 'no' }) : undefined;

    const { json: run } = await work.rowcall('run', 'job.json', '--json', server);
    expect(work.read('bad.csv').replaceAll(`${work.folder}/days [old]/`, '')).toBe(
      'id,amount,_file,_line,_code,_error,_row\n1,-1,a.csv,2,INVALID_ARGUMENT,no,1\n3,-3,b.csv,2,INVALID_ARGUMENT,no,3\n',
    );

    work.write('bad.csv', work.read('bad.csv').replaceAll(/,-(\d)/g, ',$1'));
    expect(await work.rowcall('redrive', run.id, 'bad.csv', '--output', 'all.csv', server)).toMatchObject({ code: 0 });
    expect(work.read('all.csv')).toBe('id,score\n1,2\n2,4\n3,6\n4,8\n');
  },
);

test('names are taken as they are before they are taken as patterns, and mistakes are refused', async () => {
  await using work = new Workspace();
  work.write('a[1].csv', 'id\n1\n');
  work.write('a1.csv', 'id\n2\n');
  work.write('b.jsonl', '{"id":3,"more":4}\n');
  const run = (...args) => work.rowcall('run', '--data', `store ${args.length}${args[1][0]}`, ...args);
  const [both, differing, none, own, unquoted] = await Promise.all([
    run('--input', 'a[1].csv', '--input', 'a1.csv', '--output', '/dev/stdout'),
    run('--input', 'b.jsonl', '--input', 'a1.csv'),
    run('--input', 'c*.csv'),
    run('--input', '*.csv', '--output', 'out.csv'),
    run('--input', 'a1.csv', 'a[1].csv'),
  ]);
  expect(both.stdout).toBe('id\n2\n1\n');
  expect(differing).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/b\.jsonl: its columns differ .*a1\.csv: it has .?more/),
  });
  expect(none).toMatchObject({ code: 2, stderr: expect.stringContaining('No file matches') });
  expect(own).toMatchObject({ code: 2, stderr: expect.stringContaining('would match it the next time') });
  expect(unquoted).toMatchObject({ code: 2, stderr: expect.stringContaining('Put a pattern in quotes') });
});

test("a server's patterns stay inside its folder, and the SDK uploads several files", async () => {
  await using work = new Workspace();
  work.write('files/a.csv', 'id\n1\n');
  work.write('files/b.csv', 'id\n2\n');
  await using client = connect((await work.serve('--files', 'files')).address);

  expect((await client.run({ input: { file: '?.csv' } })).rows.succeeded).toBe(2);
  await expect(client.run({ input: { file: '../*/a.csv' } })).rejects.toThrow('outside');
  await expect(client.run({ input: { file: '-' } })).rejects.toThrow('stdin');
  const { layout } = await client.upload({
    files: [work.path('files/a.csv'), { name: 'rows', content: [{ id: 2 }, { id: 3 }] }],
  });
  expect(layout.files).toEqual([
    { name: work.path('files/a.csv'), rows: 1 },
    { name: 'rows', rows: 2 },
  ]);
});

test('a message that names a line names its file too', async () => {
  await using setup = await scoring(0, { input: { file: '?.csv' }, concurrency: 1, maxFailures: 0 });
  const { work } = setup;
  const said = async (...args) => (await work.rowcall(...args)).stderr;
  work.write('a.csv', 'id,amount\n1,1.5\n2,2\n');

  work.write('b.csv', 'id,amount\n3,"2,5"\n');
  expect(await said('run', 'job.json')).toMatch(/b\.csv, line 2, column "amount".* on line 2 of a\.csv/);

  work.write('b.csv', 'id,amount\n3,3\n4,4,4\n');
  const [inspected, rehearsed, failed] = await Promise.all([
    work.rowcall('inspect', '?.csv'),
    said('run', 'job.json', '--dry-run', '--data', 'other'),
    said('run', 'job.json'),
  ]);
  expect(inspected.stdout).toMatch(/the first at line 3 of b\.csv[^]*line 3 of a\.csv[^]*line 2 of b\.csv/);
  expect(rehearsed).toContain('line 3 of b.csv: BAD_ROW');
  expect(rehearsed).toMatch(/Line 2 of a\.csv:[^]*Line 3 of a\.csv:[^]*Line 2 of b\.csv:/);
  expect(failed).toContain('Line 3 of b.csv failed with BAD_ROW');

  work.write('b.csv', 'id,amount\n9,3\n4,4\n');
  expect(await said('run', 'job.json')).toContain('line 2 of b.csv is not the row');
});

test('so does a later node of a workflow, also after rows were dropped or repaired', async () => {
  await using work = new Workspace();
  work.write('a.csv', 'id\n1\n2\n');
  work.write('b.csv', 'id\n3\n4\n');
  const refusing = (ids) => `export default (row, ctx) => void ('${ids}'.includes(row.id) && ctx.reject('no'));`;
  work.write('first.ts', refusing('1'));
  work.write('second.ts', refusing('1 3'));
  const job = (name) => ({ handler: { file: `${name}.ts` }, maxFailures: 2, rejects: { file: `${name}.csv` } });
  work.write('flow.json', {
    nodes: [
      { name: 'first', job: { ...job('first'), input: { file: '?.csv' } } },
      { name: 'second', from: ['first'], job: job('second') },
    ],
  });
  const rejected = () =>
    work
      .read('second.csv')
      .replaceAll(`${work.folder}/`, '')
      .match(/^\d,\w\.csv,\d/gm);

  const { json: run } = await work.rowcall('run', 'flow.json', '--json');
  expect(rejected()).toEqual(['3,b.csv,2']);
  work.write('first.ts', refusing(''));
  await work.rowcall('redrive', run.id, '--node', 'first');
  expect(rejected()).toEqual(['1,a.csv,2', '3,b.csv,2']);
});

test('so do the log, a fault and a value that breaks input.types in a conversion', async () => {
  await using setup = await scoring(0, { input: { file: '?.csv' }, concurrency: 1 });
  const { work, target } = setup;
  work.write('a.csv', 'id,amount\n1,1\n');
  work.write('b.csv', 'id,amount\n2,2\n');
  work.write('script.ts', 'export function consume(row, ctx) { ctx.log(row.id); }');
  work.write('handler.ts', 'export default (row, ctx) => void ctx.log(ctx.file);');
  work.write('typed.json', { input: { file: '?.csv', types: { id: 'LOGICAL' } }, output: { file: 'out.parquet' } });
  target.before = ({ id }) => id === 2 && Promise.reject({ code: Status.UNIMPLEMENTED, details: 'no' });

  const jobs = [
    ['--input', '?.csv', '--script', 'script.ts'],
    ['--input', '?.csv', '--handler', 'handler.ts'],
    ['job.json'],
    ['typed.json'],
  ];
  const runs = await Promise.all(jobs.map((job, i) => work.rowcall('run', job, '--data', `store ${i}`)));
  expect(runs.map(({ stderr }) => stderr)).toEqual(
    [
      'line 2 of b.csv: 2',
      'line 2 of b.csv: b.csv',
      '(at line 2 of b.csv)',
      'Line 2 of b.csv failed with BAD_VALUE',
    ].map((text) => expect.stringContaining(text)),
  );
});
