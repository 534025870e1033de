import { customers, startTarget, TARGET_PROTO } from '../support/target';
import { describeWithChromium } from './chromium';
import {
  button,
  card,
  chooseFile,
  confirm,
  expectState,
  expectText,
  field,
  jobFileText,
  markedLine,
  openPage,
  page,
  rowcall,
  server,
  url,
  withConsole,
  work,
  writeJobFile,
} from './console-page';

const june = (amount, first = 'Ann') => `id,name,amount\n1,${first},5\n2,Bo,${amount}\n`;
const ids = (target) => target.calls.map(({ id }) => id);

describeWithChromium('going on with an unfinished run', () => {
  withConsole();

  test("a colleague corrects the file of a command's run, and gives the credential that is not shown", async () => {
    using target = await startTarget({ reflection: false });
    const grpc = { ...target.grpc, proto: TARGET_PROTO, metadata: { authorization: 'Bearer first-token' } };
    work.write('june.csv', june('many'));
    work.write('june.json', JSON.stringify({ input: { file: 'june.csv' }, grpc, output: { file: 'june-out.csv' } }));
    await work.rowcall('run', 'june.json', '--server', server.address);
    const [{ id }] = (await rowcall.scheduler.listRuns({ name: 'june' })).runs;
    await page.goto(`/runs/${id}`);
    await button('Edit and go on').click();

    await expectText('many', card('Input'));
    expect(await markedLine('Job file')).toBe('    authorization: "***"');
    expect(await button('Go on').isDisabled()).toBe(true);
    await field('Authorization').fill('Bearer second-token');
    await page.reload();
    await chooseFile('june (1).csv', june(7, 'Al'));
    await button('Go on').click();
    await expectText('line 2 is not the row that already succeeded');
    await chooseFile('june (1).csv', june(7));
    await expectText('Ann', card('Input'));
    await button('Go on').click();

    await expectState('Completed');
    expect(page.url()).toBe(`${url}/runs/${id}`);
    // The command that started the run then only fetches its results.
    work.write('june.csv', june(7));
    expect((await work.rowcall('run', 'june.json', '--server', server.address)).code).toBe(0);
    expect(work.read('june-out.csv')).toContain('2,Bo,7,14');
    expect(target.calls.map(({ headers }) => headers.authorization)).toEqual([
      'Bearer first-token',
      'Bearer second-token',
    ]);
  });

  test('rows that were given as text need no file, and a changed request needs a yes', async () => {
    using target = await startTarget();
    const job = { name: 'text', input: { text: customers(3) }, grpc: target.grpc };
    const { id } = await rowcall.run(job, { limit: 1, runIdentifier: 'july' });
    await page.goto(`/runs/${id}/edit`);
    await expectText('3 rows', card('Input'));
    await writeJobFile(`${await jobFileText()}parameters: {region: EU}\n`);
    await button('Go on').click();
    await expectText('The job has changed since its calls began');
    await button('Go on anyway (--continue)').click();

    await expectState('Completed');
    expect(target.calls.map(({ request }) => request.region)).toEqual(['', 'EU', 'EU']);
  });

  test('starting the same rows again asks first, under any name', async () => {
    using target = await startTarget();
    async function start(name) {
      await page.goto('/new');
      await writeJobFile(`grpc: ${JSON.stringify(target.grpc)}`);
      await chooseFile(name, june('lots'));
      await button('Start').click();
    }
    await start('august.csv');
    await expectState('Failed');
    const first = page.url();

    await page.goBack();
    await field('Rows that may fail').fill('0');
    await button('Start').click();
    await expectText('1 of its 2 rows have succeeded', page.getByRole('dialog'));
    await confirm('Back');
    expect(ids(target)).toEqual([1]);

    await openPage();
    await start('copy of august.csv');
    await confirm('Back');
    await field('Rows that may fail').fill('1');
    await button('Start').click();
    await confirm('Go on with that run');
    await expectState('Completed');
    expect(page.url()).toBe(first);
    expect(ids(target)).toEqual([1]);
  });

  test('a workflow is started from its job file, and goes on with a changed one', async () => {
    using target = await startTarget();
    async function start(maxFailures) {
      await page.goto('/new');
      await writeJobFile(
        JSON.stringify({
          nodes: [{ name: 'a', job: { input: { text: june('some') }, grpc: target.grpc, maxFailures } }],
        }),
      );
      await button('Start').click();
    }
    await start(0);
    await expectState('Failed');
    await start(1);
    await confirm('Go on with that run');

    await expectState('Completed');
    expect(ids(target)).toEqual([1]);
  });

  test("a colleague corrects a file and a setting of a command's workflow, whose finished nodes stay", async () => {
    using target = await startTarget({ reflection: false });
    const grpc = { ...target.grpc, proto: TARGET_PROTO, metadata: { authorization: 'Bearer {door}' } };
    const input = { file: 'may.csv', delimiter: '|' };
    const nodes = [
      { name: 'first', job: { input: { text: 'id,name,amount\n9,***,1\n' }, grpc } },
      { name: 'month', after: ['first'], nodes: [{ name: 'score', job: { input, grpc } }] },
      { name: 'last', from: ['month'], job: { output: { file: 'may-out.csv' } } },
      { name: 'lesson', activation: { mode: 'TRAINING' }, job: { input: { text: 'id\n1\n' } } },
    ];
    const may = (amount) => `${june(amount)}3,Cy,lots\n`.replaceAll(',', '|');
    work.write('may.csv', may('many'));
    work.write('may.json', JSON.stringify({ variables: { door: { value: 'open-sesame' } }, nodes }));
    const command = () => work.rowcall('run', 'may.json', '--teach', '--server', server.address);
    await command();
    const [{ id }] = (await rowcall.scheduler.listRuns({ name: 'may' })).runs;
    await page.goto(`/runs/${id}`);
    await button('Edit and go on').click();

    await expectText('may.csv', card('Inputs'));
    expect(await markedLine('Job file')).toBe('    value: "***"');
    const { text } = await (await page.request.post('/job-file/reopen', { data: id, headers: { origin: url } })).json();
    await writeJobFile(text.replace('"***"', 'open-sesame').replace(/( +)input:\n +dataset/, '$1maxFailures: 1\n$&'));
    work.write('may.csv', may(7));
    await field('Input file of month/score').setInputFiles(work.path('may.csv'));
    await button('Go on').click();

    await expectState('Completed');
    expect(page.url()).toBe(`${url}/runs/${id}`);
    await command();
    expect(work.read('may-out.csv')).toMatch(/2.Bo.7.14/);
    expect(ids(target)).toEqual([9, 1, 2]);
    // The workflow and the nodes that call nothing know the variable too.
    const { nodes: ran } = (await rowcall.scheduler.getRun({ id })).run;
    for (const run of [id, ...ran.flatMap((node) => node.run || [])])
      expect((await rowcall.scheduler.getRun({ id: run })).job.variables.door.value).toBe('***');
  });

  test('a run whose service could not be asked for its schema can be restarted', async () => {
    const gone = await startTarget();
    gone.stop();
    const { id } = await rowcall.run({ input: { text: customers(2) }, grpc: gone.grpc });
    await page.goto(`/runs/${id}`);
    await expectText('No row was at fault');
    using target = await startTarget({ port: gone.port });
    await button('Restart').click();

    await expectState('Completed');
    expect(ids(target)).toEqual([1, 2]);
  });

  test('a second run starts once it is confirmed', async () => {
    using target = await startTarget();
    await rowcall.run({ input: { text: customers(2) }, grpc: target.grpc }, { limit: 1 });
    await page.goto('/new');
    await writeJobFile(`grpc: ${JSON.stringify(target.grpc)}`);
    await chooseFile('two.csv', customers(2));
    await button('Start').click();
    await confirm('Start a second run');

    await expectState('Completed');
    expect(ids(target)).toEqual([1, 1, 2]);
  });
});
