import { readdirSync } from 'node:fs';
import { customers, scoredCustomers, startTarget } from '../../support/target';
import { Workspace } from '../../support/workspace';
import { idsCalled } from './shared-server';

let work, target, job;
beforeEach(async () => {
  work = new Workspace();
  work.env.ROWCALL_SECRET_TOKEN = 'open-sesame';
  target = await startTarget();
  job = {
    input: { file: 'in.csv' },
    grpc: { ...target.grpc, metadata: { authorization: 'Bearer {secret:TOKEN}' } },
    parameters: { region: '{secret:TOKEN}' },
    output: { file: 'out.csv' },
    rejects: { file: 'rejects.csv' },
  };
  work.write('job.json', job);
});
afterEach(() => {
  target.stop();
  return work.close();
});

test.each([
  ['over', '1', 1],
  ['within', '2', 0],
])('--dry-run shows requests and bad rows, and calls and writes nothing: %s the budget', async (_, budget, exit) => {
  work.write('in.csv', `${customers(2000).replace('Ltd",4', 'Ltd",four')}last,Shop,1\n`);
  const { code, stderr } = await work.rowcall('run', 'job.json', '--dry-run', '--max-failures', budget);

  expect(code).toBe(exit);
  expect(stderr).toMatch(/Line 2:\n.*Shop 1, Ltd.*\*\*\*/s);
  expect(stderr).not.toContain('sesame');
  expect(stderr).toMatch(/line 6: BAD_VALUE: .*"four".*\n.*line 2002: BAD_VALUE: .*"last"/);
  expect(target.calls).toEqual([]);
  expect(readdirSync(work.folder).sort()).toEqual(['in.csv', 'job.json']);
});

test('--dry-run of a half-done run says how many rows are left to call', async () => {
  work.write('in.csv', customers(5));
  const { id } = (await work.rowcall('run', 'job.json', '--limit', '2', '--json')).json;
  const dryRun = async (...flags) => (await work.rowcall('run', 'job.json', '--dry-run', flags)).stderr;
  expect(await dryRun()).toMatch(new RegExp(`Run ${id} is unfinished and has done 2 rows.*the other 3`));
  expect(await dryRun('--fresh')).not.toContain(id);
});

test('--limit calls the next rows and shows them, and the run goes on without it', async () => {
  work.write('in.csv', customers(9));
  const run = (...flags) => work.rowcall('run', 'job.json', '--partitions', '3', '--json', flags);

  const first = await run('--limit', '2');
  expect(first).toMatchObject({ code: 3, json: { result: 'STOPPED', rows: { succeeded: '2' } } });
  expect(first.stderr).toMatch(/Line 3:\n +→ .*Shop 2, Ltd.*← .*"score":2/s);
  expect(first.stderr).not.toContain('sesame');
  expect(work.has('out.csv')).toBe(false);

  expect((await run('--limit', '3')).code).toBe(3);
  expect(idsCalled(target).sort()).toEqual([1, 2, 3, 4, 5]);

  expect(await run()).toMatchObject({ code: 0, json: { id: first.json.id } });
  expect(target.calls).toHaveLength(9);
  expect(work.read('out.csv')).toBe(scoredCustomers(9));
});

test('after a look at the first rows, --continue accepts other output fields', async () => {
  work.write('in.csv', customers(3));
  await work.rowcall('run', 'job.json', '--limit', '1');
  work.write('job.json', { ...job, output: { file: 'out.csv', fields: ['id', 'tier'] } });

  expect(await work.rowcall('run', 'job.json')).toMatchObject({ code: 5, stderr: expect.stringMatching('--continue') });
  expect((await work.rowcall('run', 'job.json', '--continue')).code).toBe(0);
  expect(work.read('out.csv')).toBe('id,tier\n1,plain\n2,plain\n3,gold\n');
  expect(idsCalled(target)).toEqual([1, 2, 3]);
});
