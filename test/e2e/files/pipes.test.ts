import { Status } from 'nice-grpc';
import { readFileSync } from 'node:fs';
import { readByPyarrow, testWithPyarrow } from '../../support/pyarrow';
import { customers, scoredCustomers } from '../../support/target';
import { Workspace } from '../../support/workspace';
import { calledIds, scoring } from '../scoring';

function piped(work, text, ...args) {
  const command = work.start('run', args.flat(), '--input', '-', '--output', '-');
  command.child.stdin.end(text);
  return command.ended;
}

test.each(['itself', 'a server'])(
  'piped to %s, the same bytes go on with a run and others are held to it',
  async (where) => {
    await using setup = await scoring(0, { concurrency: 1, maxFailures: 0 });
    const { work, target } = setup;
    const server = where === 'itself' ? [] : ['--server', (await work.serve()).address];
    target.before = ({ id }) =>
      id === 4 ? Promise.reject({ code: Status.INVALID_ARGUMENT, details: 'no' }) : undefined;

    expect(await piped(work, customers(6), 'job.json', server)).toMatchObject({ code: 1, stdout: '' });
    const other = await piped(work, customers(6).replace('Shop 1', 'Shed 1'), 'job.json', server);
    expect(other).toMatchObject({ stdout: '', stderr: expect.stringContaining('stdin has changed: line 2') });

    target.before = () => {};
    expect(await piped(work, customers(6), 'job.json', server)).toMatchObject({ code: 0, stdout: scoredCustomers(6) });
    expect(calledIds(target).filter((id) => id < 4)).toEqual([1, 2, 3]);
  },
);

test('stdout has the format of the input, unless --format says otherwise', async () => {
  await using work = new Workspace();
  const results = await Promise.all([
    piped(work, 'id\tf\n1\t=A1\n', '--data', 'a'),
    piped(work, '[{"id": 1.0}]', '--data', 'b'),
    piped(work, 'id\n1\n', '--format', 'jsonl', '--data', 'c'),
    piped(work, '', '--data', 'd'),
  ]);
  expect(results.map(({ stdout }) => stdout)).toEqual(['id\tf\n1\t=A1\n', '[\n{"id":1.0}\n]\n', '{"id":"1"}\n', '']);
  expect(results[3].stderr).toContain('stdin: it is empty');
});

testWithPyarrow("a Parquet output has the types of the reply's schema and of input.types", async () => {
  await using setup = await scoring(2, {
    input: { file: 'in.csv', types: { id: 'INTEGER' } },
    output: { file: 'out.parquet' },
  });
  expect(await setup.work.rowcall('run', 'job.json')).toMatchObject({ code: 0 });
  expect(readByPyarrow(readFileSync(setup.work.path('out.parquet')))).toMatchObject({
    id: ['int64', '1', '2'],
    amount: ['string', '0', '1'],
    score: ['double', '0', '2'],
    flagged: ['bool', 'false', 'true'],
  });
});
