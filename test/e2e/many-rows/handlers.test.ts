import { Workspace } from '../../support/workspace';

async function run(source, job = {}) {
  await using work = new Workspace();
  work.write('handler.mjs', source);
  const files = { output: { file: 'out.csv' }, rejects: { file: 'rejects.csv' } };
  work.write('job.json', { input: { text: 'id\n1\n2\n3\n' }, handler: { file: 'handler.mjs' }, ...files, ...job });
  const { stdout, stderr } = await work.rowcall('run', 'job.json');
  return {
    said: stdout + stderr,
    output: work.read('out.csv'),
    rejects: work.has('rejects.csv') && work.read('rejects.csv'),
  };
}

test('an array gives a row for each item', async () => {
  const { output, said } = await run(
    'export default ({ id }) => Array.from({ length: (id - 1) * 2 }, (_, n) => ({ n }))',
  );

  expect(output).toBe('id,n\n2,0\n2,1\n3,0\n3,1\n3,2\n3,3\n');
  expect(said).toContain('They gave 6 output rows.');
});

test('what a generator has yielded counts only if it finishes', async () => {
  const source = `export default async function* ({ id }, ctx) {
    yield { n: 'a' + ctx.attempt };
    if (id === '1' && ctx.attempt === 1) ctx.retry({ after: 1 });
    if (id === '2') ctx.reject('No more');
    yield { n: 'b' };
  }`;
  const { output, rejects } = await run(source, { maxFailures: 1 });

  expect(output).toBe('id,n\n1,a2\n1,b\n3,a1\n3,b\n');
  expect(rejects).toContain('2,3,REJECTED,No more');
});
