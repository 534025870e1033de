import { Status } from 'nice-grpc';
import { readdirSync } from 'node:fs';
import { connect } from '#sdk';
import { collect } from '../../support/collect';
import { holdCalls } from '../../support/hold';
import { onBothStores } from '../../support/stores';
import { customers, startTarget, TARGET_PROTO } from '../../support/target';
import { until } from '../../support/until';
import { Workspace } from '../../support/workspace';

const input = { text: customers(1) };
const yearly = { cron: { expression: '0 0 1 1 *' } };

onBothStores((newStore) => {
  let work, client;
  const firings = (trigger, state) => collect(client.definitions.firings({ trigger, state, pageSize: 1 }));

  beforeAll(async () => {
    work = new Workspace();
    client = connect((await work.serve(await newStore(), '--files', '.')).address);
  });
  afterAll(() => Promise.all([client.close(), work.close()]));

  test('definitions are listed in pages, shown without credentials and deleted', async () => {
    const http = { url: 'http://localhost/{id}', headers: { authorization: 'Bearer hunter2' } };
    for (const name of ['b', 'c', 'a']) await client.definitions.apply({ name, input, http, triggers: [yearly] });
    const { definitions, nextPageToken: pageToken } = await client.definitions.service.listDefinitions({ pageSize: 2 });
    definitions.push(...(await client.definitions.service.listDefinitions({ pageToken })).definitions);
    expect(definitions.map(({ job }) => job.name)).toEqual(['a', 'b', 'c']);
    expect(JSON.stringify([definitions, await client.definitions.get('a')])).not.toContain('hunter2');

    await client.definitions.delete('b');
    expect((await client.definitions.triggers()).map(({ name }) => name)).toEqual(['a/0', 'c/0']);
    await expect(client.definitions.fire('b')).rejects.toMatchObject({ code: Status.NOT_FOUND });
  });

  test('apply says when a watched folder does not exist', async () => {
    work.write('later.json', { name: 'later', triggers: [{ folder: { path: 'later' } }] });
    const apply = () => work.rowcall('apply', 'later.json', '--server', client.address);
    expect(await apply()).toMatchObject({ code: 0, stderr: expect.stringMatching(/Warning: .*later: no such file/) });
    work.write('later/.keep', '');
    expect((await apply()).stderr).not.toContain('Warning');
    await client.definitions.delete('later');
  });

  test.each([
    [{ input, output: { file: '{runId}-{scheduledTime:YYYY-MM-DD}.csv' }, triggers: [yearly] }, 'YYYY is no part'],
    [{ input, http: { url: 'http://localhost/{scheduledTime:d}' }, triggers: [yearly] }, 'is not a pattern'],
    [{ input: { ...input, dateFormat: 'DD/MM/YYYY' }, triggers: [yearly] }, 'input.dateFormat'],
    [{ input, output: { file: 'out.csv' }, triggers: [yearly] }, 'Put {runId} in its name'],
    [{ output: { file: '{scheduledTime}.csv' }, triggers: [{ folder: { path: 'in' } }] }, 'would overwrite'],
    [{ output: { file: 'in/{runId}.csv' }, triggers: [{ folder: { path: 'in' } }] }, "pick up the job's own output"],
    [{ output: { table: 't', database: 'in/x.db' }, triggers: [{ folder: { path: 'in' } }] }, 'pick up'],
    [{ input, routes: { odd: { file: 'odd.csv' } }, triggers: [yearly] }, 'routes.odd.file'],
    [{ triggers: [{ folder: { path: '..' } }] }, 'outside'],
    [{ triggers: [{ folder: { path: 'in' } }, { folder: { path: './in' } }] }, 'watched twice'],
    [{ triggers: [yearly] }, 'needs an input'],
    [{ triggers: [{}] }, 'either cron or folder'],
  ])('apply refuses %j', async (job, message) => {
    await expect(client.definitions.apply({ name: 'bad', ...job })).rejects.toThrow(message);
  });

  test('a run learns its own time and that of the last success, and applying again forgets neither', async () => {
    using target = await startTarget();
    const metadata = { times: '{lastSuccessTime} {scheduledTime}' };
    const job = { name: 'times', input, grpc: { ...target.grpc, metadata }, triggers: [yearly] };
    await client.definitions.apply(job);
    await client.definitions.setEnabled('times', false);
    const times = [new Date(0)];
    for (const count of [1, 2]) {
      times.push((await client.definitions.fire('times'))[0].scheduledTime);
      await until('it has completed', async () => (await firings('times', 'COMPLETED')).length === count);
      expect(await client.definitions.apply(job)).toMatchObject([{ enabled: false, lastSuccessTime: times[count] }]);
    }
    const seen = target.calls.map(({ headers }) => headers.times.split(' ').map((time) => new Date(time)));
    expect(seen).toEqual([times.slice(0, 2), times.slice(1)]);
  });

  test('a time at which the last run is still going is skipped and recorded', async () => {
    using target = await startTarget();
    using hold = holdCalls(target);
    const triggers = [{ cron: { expression: '* * * * * *' } }];
    await client.definitions.apply({ name: 'busy', input, grpc: target.grpc, triggers });
    await hold.reached(1);
    const skipped = async () => (await firings('busy', 'SKIPPED')).map(({ message }) => message);
    await until('one is skipped', async () => (await skipped()).includes('The firing before it had not ended.'));
    await client.definitions.delete('busy');
    expect(target.calls).toHaveLength(1);
  });

  test('apply sends a server the proto, leaves it the data paths, and prints the next three times', async () => {
    using target = await startTarget({ reflection: false });
    await using laptop = new Workspace();
    work.write('in.csv', customers(2));
    laptop.write('remote.json', {
      input: { file: 'in.csv' },
      grpc: { ...target.grpc, proto: TARGET_PROTO },
      triggers: [{ cron: { expression: '0 0 1 1 *', timeZone: 'Europe/Berlin' } }],
    });
    const { stdout } = await laptop.rowcall('apply', 'remote.json', '--server', client.address);
    expect(stdout).toMatch(/^remote\/0: .*\n {2}Next: (\d{4}-12-31T23:00:00Z(, |\n)){3}$/);
    await client.definitions.fire('remote');
    await until('it has completed', async () => (await firings('remote', 'COMPLETED')).length > 0);
    expect(target.calls).toHaveLength(2);
  });

  test('a script is stored with its job', async () => {
    await using laptop = new Workspace();
    laptop.write('tag.ts', 'export function consume(row: any, ctx: any) { ctx.route({ tagged: row.id }); }');
    const output = { file: 'tags-{runId}.csv' };
    laptop.write('tag.json', { input, script: { file: 'tag.ts' }, output, triggers: [yearly] });
    expect(await laptop.rowcall('apply', 'tag.json', '--server', client.address)).toMatchObject({ code: 0 });
    await laptop.close();
    await client.definitions.fire('tag');
    const { run } = await until('it has completed', async () => (await firings('tag', 'COMPLETED'))[0]);
    expect(work.read(`tags-${run}.csv`)).toBe('tagged\n1\n');
  });
});

test('a job is applied to a store, and a server finds what arrived before it started', async () => {
  await using work = new Workspace();
  work.write('site/inbox/rainfall.csv', 'time,rainfall\n06:00,0.2\n07:00,1.4\n08:00,0.0\n');
  work.write('site/job.yaml', {
    name: 'readings',
    output: { file: '{fileNameWithoutExtension}-{runId}.jsonl' },
    triggers: [{ folder: { path: 'inbox', pattern: '*.csv', settle: '500ms' } }],
  });
  expect((await work.rowcall('apply', 'site/job.yaml')).stdout).toBe('readings/0: folder site/inbox, files *.csv\n');
  await work.serve('--files', 'site');
  const output = await until('there is an output', () =>
    readdirSync(work.path('site')).find((name) => name.endsWith('.jsonl')),
  );
  expect(work.read(`site/${output}`)).toMatch(/^\{"time":"06:00","rainfall":"0.2"\}\n/);
  expect((await work.rowcall('triggers', 'files')).stdout).toMatch(/readings\/0 +TAKEN +3 +site\/inbox\/rainfall.csv/);
});
