import { spawnSync } from 'node:child_process';
import { ROWCALL, Workspace } from '../../support/workspace';

const INPUT = 'id,note\n1,=1+1\n2,-5\n3,@SUM(1)\n4,=ragged,x\n';
const EXACT = 'id,note\n1,=1+1\n2,-5\n3,@SUM(1)\n';
const GUARDED = "id,note\n1,'=1+1\n2,-5\n3,'@SUM(1)\n";

function copying(output = {}, input = INPUT) {
  const work = new Workspace();
  work.write('in.csv', input);
  work.write('job.json', {
    input: { file: 'in.csv' },
    output: { file: 'out.csv', ...output },
    rejects: { file: 'rejects.csv' },
    maxFailures: 1,
  });
  return work;
}

const commandLine = (args) => `'${process.execPath}' '${ROWCALL}' ${args}`;

test.concurrent('files are guarded and counted, and a pipe is exact', async () => {
  await using work = copying();
  const { json, stderr } = await work.rowcall('run', 'job.json', '--json');

  expect(work.read('out.csv')).toBe(GUARDED);
  expect(work.read('rejects.csv')).toContain("4,'=ragged,");
  expect(stderr).toContain("3 cells in rejects.csv and out.csv got a leading '");
  expect((await work.rowcall('output', json.id)).stdout).toBe(EXACT);
  await work.spawn('sh', '-c', commandLine(`output ${json.id} > redirected.csv`)).ended;
  expect(work.read('redirected.csv')).toBe(GUARDED);
});

test.concurrent('downloads from a server are guarded and counted, unless the job has output.exact', async () => {
  await using work = copying();
  const { address } = await work.serve();
  expect((await work.rowcall('run', 'job.json', '--server', address)).stderr).toContain('2 cells in out.csv');
  expect(work.read('out.csv')).toBe(GUARDED);

  await using exact = copying({ exact: true });
  expect((await exact.rowcall('run', 'job.json', '--server', address)).stderr).not.toContain('cells in');
  expect(exact.read('out.csv')).toBe(EXACT);
  expect(exact.read('rejects.csv')).toContain('4,=ragged,');
});

test.concurrent('the nodes of a workflow pass exact values, also through a file', async () => {
  await using work = copying({}, EXACT);
  work.write('flow.json', {
    nodes: [
      { name: 'first', job: { input: { file: 'in.csv' }, output: { file: 'first.csv' } } },
      { name: 'second', from: ['first'], job: { output: { file: 'between.csv' } } },
      { name: 'third', after: ['second'], job: { input: { file: 'between.csv' }, output: { file: 'out.jsonl' } } },
      { name: 'part', from: ['first'], job: { output: { file: 'part-1.csv' } } },
      { name: 'parts', after: ['part'], job: { input: { file: 'part-*.csv' }, output: { file: 'parts.jsonl' } } },
    ],
  });
  expect(await work.rowcall('run', 'flow.json')).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('2 cells in first.csv'),
  });
  expect(work.read('first.csv')).toBe(GUARDED);
  expect(work.read('out.jsonl')).toContain('{"id":"1","note":"=1+1"}');
  expect(work.read('parts.jsonl')).toBe(work.read('out.jsonl'));
});

const hasScript = process.env.CI || spawnSync('script', ['--version']).status === 0;

(hasScript ? test.concurrent : test.skip)('no escape sequence in a row reaches a terminal', async () => {
  await using work = copying({}, 'id,note\n1,a\x1b]0;title\x07b\x9b2J\n2,\x1b[2J,\x9b2J\n');
  const { json } = await work.rowcall('run', 'job.json', '--json');
  const commands = [`output ${json.id}`, `rejects ${json.id} --json`, `show ${json.id} --json`, 'inspect in.csv'];

  const { stdout } = await work.spawn('script', '-qec', commands.map(commandLine).join(' && '), '/dev/null').ended;

  expect(stdout).toContain('1,a\uFFFD]0;title\uFFFDb\uFFFD2J');
  expect(stdout).toContain('First rows');
  expect(stdout).not.toMatch(/(?![\r\n])\p{Cc}/u);
});
