import { Status } from 'nice-grpc';
import { execFileSync } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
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

test('a job reads a named pipe to its end, and a workflow refuses one', async () => {
  await using work = new Workspace();
  execFileSync('mkfifo', [work.path('pipe.csv')]);
  work.write('flow.json', { nodes: [{ name: 'copy', job: { input: { file: 'pipe.csv' } } }] });
  const refusal = { code: 2, stderr: expect.stringMatching(/Node copy: .*pipe.csv is a pipe/) };
  expect(await work.rowcall('run', 'flow.json')).toMatchObject(refusal);

  const copied = work.rowcall('run', '--input', 'pipe.csv', '--output', 'out.csv');
  await writeFile(work.path('pipe.csv'), customers(5000));
  expect(await copied).toMatchObject({ code: 0 });
  expect(work.read('out.csv')).toBe(customers(5000));
});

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

test("stdout keeps the input's separator, and --format csv has commas", async () => {
  await using work = new Workspace();
  const text = 'id;amount\n1;1,5\n2;"a;b"\n3;2,5\n';
  const [kept, asked] = await Promise.all([
    piped(work, text, '--data', 'a'),
    piped(work, text, '--format', 'csv', '--data', 'b'),
  ]);
  expect(kept.stdout).toBe(text);
  expect(asked.stdout).toBe('id,amount\n1,"1,5"\n2,a;b\n3,"2,5"\n');
});
