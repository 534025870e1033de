import { Status } from 'nice-grpc';
import { renameSync, rmSync, utimesSync } from 'node:fs';
import { connect } from '#sdk';
import { collect } from '../../support/collect';
import { holdCalls } from '../../support/hold';
import { startTarget } from '../../support/target';
import { until } from '../../support/until';
import { Workspace } from '../../support/workspace';
import { HEADER, rows, watchFolder } from './watching';

const work = new Workspace();
let client, target;
let folders = 0;
const watch = (settings) => watchFolder({ client, work, target }, `inbox${++folders}`, settings);
const called = () => target.calls.map(({ id }) => id);

beforeAll(async () => (client = connect((await work.serve('--data', 'store', '--files', '.')).address)));
beforeEach(async () => (target = await startTarget()));
afterEach(async () => {
  await client.definitions.delete(`inbox${folders}`);
  target.stop();
});
afterAll(() => Promise.all([client.close(), work.close()]));

test('each append is one run over the new rows, named and numbered as in the file', async () => {
  const inbox = await watch({
    maxFailures: 1,
    grpc: { ...target.grpc, metadata: { source: '{folderWatcherPath} {fileNameWithExtension}' } },
  });
  inbox.write('log.csv', HEADER + rows(1, 2));
  await inbox.completes(2);
  inbox.append('log.csv', `${rows(3)}4,Shop,many\n`);
  await inbox.completes(4);

  expect(called()).toEqual([1, 2, 3]);
  expect(target.calls[0].headers.source).toBe(`${work.path('inbox1')} log.csv`);
  const [latest] = await inbox.firings();
  const { run } = await client.scheduler.getRun({ id: latest.run });
  expect(run.inputName).toBe(inbox.path('log.csv'));
  expect(await collect(client.handle(run.id).rejects())).toMatchObject([{ _line: 5 }]);
});

test('a half-written last line waits where it can be seen', async () => {
  const inbox = await watch();
  inbox.write('log.csv', `${HEADER}${rows(1)}2,Shop,1`);
  await until('the line waits', async () => (await inbox.files())[0]?.message.includes('line 3 has no end yet'));
  inbox.append('log.csv', '5\n');
  await inbox.completes(2);
  expect(target.calls.map(({ request }) => request.amount)).toEqual([1, 15]);
});

test('a last line is taken after its longer wait, and the file is held if it then grows', async () => {
  const inbox = await watch({ folder: { settleLastLine: { nanos: 400e6 } } });
  inbox.write('log.csv', `${HEADER}1,Shop,1`);
  await inbox.completes(1);
  inbox.append('log.csv', '5\n');
  expect((await inbox.becomes('log.csv', 'HELD')).message).toBe('Line 2 has grown since it was taken.');
  expect(called()).toEqual([1]);
});

test('a file that is touched, renamed or rotated goes on where it was', async () => {
  const inbox = await watch();
  inbox.write('log.csv', HEADER + rows(1, 2));
  await inbox.completes(2);
  utimesSync(inbox.path('log.csv'), 1, 1);
  renameSync(inbox.path('log.csv'), inbox.path('now.csv'));
  await inbox.becomes('now.csv', 'TAKEN');

  inbox.append('now.csv', rows(3));
  renameSync(inbox.path('now.csv'), inbox.path('old.csv'));
  inbox.write('now.csv', HEADER + rows(4));
  await inbox.completes(4);
  expect(called().sort((a, b) => a - b)).toEqual([1, 2, 3, 4]);
});

test('a file is followed when it is rotated out of the pattern, time after time', async () => {
  const inbox = await watch();
  inbox.write('log.csv', `${HEADER}${rows(1)}2,Shop,`);
  await inbox.completes(1);
  renameSync(inbox.path('log.csv'), inbox.path('log.csv.1'));
  inbox.append('log.csv.1', '1\n');
  await inbox.completes(2);
  inbox.write('log.csv', `${HEADER}${rows(3)}4,Shop,`);
  await inbox.completes(3);

  renameSync(inbox.path('log.csv.1'), inbox.path('log.csv.2'));
  renameSync(inbox.path('log.csv'), inbox.path('log.csv.1'));
  inbox.append('log.csv.1', '1\n');
  inbox.write('log.csv', HEADER + rows(5));
  await inbox.completes(5);
  expect(called().sort((a, b) => a - b)).toEqual([1, 2, 3, 4, 5]);
});

test('earlier rows show how appended ones are spelled', async () => {
  const inbox = await watch();
  inbox.write('log.csv', `${HEADER}1,Shop,"1.234,5"\n`);
  await inbox.completes(1);
  inbox.append('log.csv', '2,Shop,2.500\n');
  await inbox.completes(2);
  expect(target.calls.map(({ request }) => request.amount)).toEqual([1234.5, 2500]);
});

test('a copy waits while it is under way, is then held, and can be released', async () => {
  const inbox = await watch();
  inbox.write('a.csv', HEADER + rows(1, 3));
  await inbox.completes(3);
  inbox.write('b.csv', `${HEADER}${rows(1)}2,Sh`);
  await until('the copy waits', async () => (await inbox.files())[1]?.message.includes('only a beginning'));
  inbox.write('b.csv', (HEADER + rows(1, 3)).replaceAll('\n', '\r\n'));
  expect((await inbox.becomes('b.csv', 'HELD')).message).toContain(inbox.path('a.csv'));
  expect(called()).toEqual([1, 2, 3]);

  expect((await work.rowcall('triggers', '--server', client.address)).stdout).toMatch(/HELD .*b\.csv: It repeats/);
  expect((await work.rowcall('reload', 'b.csv', '--server', client.address)).code).toBe(0);
  await inbox.completes(6);
  expect(called()).toEqual([1, 2, 3, 1, 2, 3]);
});

test.each([
  ['first', `1,Shop,9\n${rows(2, 5)}`],
  ['last', `${rows(1, 3)}4,Shop,9\n${rows(5)}`],
])('a file whose %s taken row was edited is held until that is undone', async (_which, edited) => {
  const inbox = await watch();
  inbox.write('log.csv', HEADER + rows(1, 4));
  await inbox.completes(4);
  inbox.write('log.csv', HEADER + edited);
  await inbox.becomes('log.csv', 'HELD');
  inbox.write('log.csv', HEADER + rows(1, 5));
  await inbox.completes(5);
  expect(called()).toEqual([1, 2, 3, 4, 5]);
});

test('new rows wait for the run before them, and so does a reload', async () => {
  const inbox = await watch();
  using hold = holdCalls(target, ({ id }) => id === 1);
  inbox.write('a.csv', HEADER + rows(1));
  await hold.reached(1);
  inbox.append('a.csv', rows(2));
  inbox.write('b.csv', HEADER + rows(3));
  await inbox.completes(1);
  await expect(client.definitions.reload('a.csv')).rejects.toMatchObject({ code: Status.FAILED_PRECONDITION });
  hold.release();
  await inbox.completes(3);
  expect(called()).toEqual([1, 3, 2]);
});

test('files that fail block no other, and a corrected one continues its run', async () => {
  const inbox = await watch({ partition: { fixedSize: 2 }, maxParallelPartitions: 1 });
  inbox.write('a.csv', `${HEADER}${rows(1)}2,Shop,many\n${rows(3)}`);
  inbox.write('b.csv', '%PDF-1.7\n');
  expect((await inbox.becomes('a.csv', 'FAILED')).message).toContain('Line 3 failed');
  expect((await inbox.becomes('b.csv', 'FAILED')).message).toContain('PDF');
  const [failed] = await inbox.firings();
  expect(failed.retryTime).toBeUndefined();
  inbox.write('c.csv', HEADER + rows(9));
  await inbox.completes(1);

  inbox.write('a.csv', HEADER + rows(1, 4));
  await inbox.completes(5);
  expect(called().sort((a, b) => a - b)).toEqual([1, 2, 3, 4, 9]);
  expect((await inbox.firings()).at(-1)).toMatchObject({ id: failed.id, run: failed.run, state: 'COMPLETED' });
});

test('after an outage the rows are tried again, though the file has not changed', async () => {
  const inbox = await watch({ retry: { attempts: 1, maxOutageWait: { nanos: 100e6 } } });
  target.before = ({ id }) => id > 1 && Promise.reject({ code: Status.UNAVAILABLE, details: 'down' });
  inbox.write('log.csv', HEADER + rows(1, 3));
  await until('a retry is planned', async () => (await inbox.firings())[0]?.retryTime);
  target.before = () => {};
  await inbox.completes(3);
  expect(called().filter((id) => id === 1)).toEqual([1]);
  expect(await inbox.firings()).toHaveLength(1);
});

test('a disabled trigger can be fired by hand, which waits for no file to settle', async () => {
  const inbox = await watch({ folder: { settle: { seconds: 3600 }, pattern: '**/*.csv' } });
  await client.definitions.setEnabled(`inbox${folders}`, false);
  inbox.write('site/LOG.CSV', HEADER + rows(1));
  await client.definitions.fire(`inbox${folders}/0`);
  await inbox.completes(1);
  expect(called()).toEqual([1]);
});

test('a folder that is missing is reported, and its files are still known when it returns', async () => {
  const inbox = await watch();
  const name = `inbox${folders}`;
  inbox.write('log.csv', HEADER + rows(1));
  await inbox.completes(1);
  rmSync(work.path(name), { recursive: true });
  await until('it is reported', async () => (await client.definitions.triggers(name))[0].problem.includes('no such'));
  inbox.write('log.csv', HEADER + rows(1, 2));
  await inbox.completes(2);
  expect(called()).toEqual([1, 2]);
});
