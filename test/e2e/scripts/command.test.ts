import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, Workspace } from '../../support/workspace';

const work = new Workspace();
let server;
beforeAll(async () => {
  cpSync(join(ROOT, 'examples'), work.folder, { recursive: true });
  work.write('in.csv', 'id,amount\n1,5\n2,\n3,20000\n');
  work.write('manual.ts', /```ts\n(.*?)```/s.exec(readFileSync(join(ROOT, 'docs/scripts.md'), 'utf8'))[1]);
  server = ['--server', (await work.serve('--data', 'served')).address];
});
afterAll(() => work.close());

test('the clean-and-split example', async () => {
  const { code, stderr } = await work.rowcall('run', 'clean-and-split/job.yaml');
  expect(stderr).toContain('line 4: order 1002 is a repeat');
  expect(stderr).toContain('Routed 3 to the output, 1 to review, 2 to totals.');
  expect(code).toBe(0);
  expect(work.read('clean-and-split/review.csv')).toBe(
    'order,email,country,amount\n1004,margaret@example.com,US,2400\n',
  );
  expect(work.read('clean-and-split/totals.csv')).toBe('country,total\nDE,184.5\nUS,2489\n');
});

test('the call-records example, on a server that has none of its files', async () => {
  const { json } = await work.rowcall('run', 'call-records/job.yaml', server, '--json');
  expect(json).toMatchObject({ result: 'COMPLETED', rows: { succeeded: '7', rejected: '3' } });
  expect(work.read('call-records/rated-1.csv')).toContain('berlin-1,4915f2b3,2026-02-01,9\n');
  expect([2, 3].map((batch) => work.has(`call-records/rated-${batch}.csv`))).toEqual([false, true]);

  work.write('fixed.csv', work.read('call-records/rejected.csv').replace('T,2,', 'T,1,'));
  work.write('again-9.csv', '');
  const redriven = await work.rowcall('redrive', json.id, 'fixed.csv', '--output', 'again-{batch}.csv', server);
  expect(redriven.stderr).toContain('10 of 10 rows succeeded');
  expect(redriven.stderr).toMatch(/did not write.*again-9\.csv\..*Wrote 3 files as /s);
  expect(work.read('again-2.csv')).toMatch(/hamburg-1,\w+,2026-01-31,90\n/);
});

test("the manual's script runs from flags alone, and its routes can be fetched", async () => {
  const flags = ['--input', 'in.csv', '--script', 'manual.ts', '--output', 'out.csv', '--max-failures', '1', ...server];
  const refused = await work.rowcall('run', flags);
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining('"suspect" would go nowhere') });

  const { json } = await work.rowcall('run', flags, '--route', 'suspect=suspect.jsonl', '--route', 'totals=', '--json');
  expect(work.read('out.csv')).toBe('id,amount,checked\n1,5,true\n3,20000,true\n');
  expect(work.read('suspect.jsonl')).toBe('{"id":"3","amount":"20000"}\n');
  expect((await work.rowcall('output', json.id, '--route', 'totals', server)).stdout).toBe('total\n20005\n');
  expect((await work.rowcall('output', json.id, '--route', 'total', server)).stderr).toContain('suspect, totals');
});

test('check takes a script, with or without an input', async () => {
  const { stdout } = await work.rowcall('check', 'manual.ts', server);
  expect(stdout.split('\n')).toEqual([
    'The script is valid.',
    'It has no module state, so an interrupted partition resumes from its last checkpoint.',
    'Hooks: consume, drain',
    'Routes: (the output), suspect, totals',
    '',
  ]);

  work.write('counter.ts', '\nlet count = 0;\nexport function consume() { count++; }');
  for (const input of [[], ['--input', 'in.csv']]) {
    expect((await work.rowcall('check', 'counter.ts', ...input, server)).stdout).toContain(
      'It has module state (counter.ts:2), so an interrupted partition runs again from its start.',
    );
  }

  work.write('counting.json', {
    name: 'counting',
    nodes: [{ name: 'count', job: { input: { file: 'in.csv' }, script: { file: 'counter.ts' } } }],
  });
  expect((await work.rowcall('check', 'counting.json', server)).stderr).toContain(
    'Node count: It has module state (counter.ts:2)',
  );

  work.write('typo.ts', "import type { Row } from 'rowcall/script';\nexport const consume = (row: Row) => row.amont;");
  const { code, stderr } = await work.rowcall('check', 'typo.ts', '--input', 'in.csv', server);
  expect(stderr).toMatch(/typo\.ts:2:42: Property 'amont'.*\n.*row\.amont;\n +\^{5}\n/);
  expect(code).toBe(2);
});
