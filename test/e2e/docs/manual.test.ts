import { cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { startRowcall } from 'rowcall/testing';
import scorer from '../../../examples/scorer/server';
import { until } from '../../support/until';
import { ROOT, Workspace } from '../../support/workspace';
import { codeBlocks, read } from './pages';
import { python, testWithPython } from './python';

let work, rowcall, service;

beforeAll(async () => {
  work = new Workspace();
  Object.assign(work.env, { CHECKOUT: ROOT, PYTHON: python });
  [rowcall, service] = await Promise.all([startRowcall({ files: work.folder }), scorer.start()]);
  for (const file of ['customers.csv', 'faulty.csv']) work.write(file, read(`examples/scorer/${file}`));
  work.write('job.yaml', withOurPorts(read('examples/scorer/job.yaml')));
});
beforeEach(() => work.write('scored.csv', ''));
afterAll(async () => {
  await rowcall.close();
  await Promise.all([service.stop(), work.close()]);
});

function withOurPorts(text) {
  return text.replaceAll('localhost:4386', rowcall.address).replaceAll('localhost:50051', `127.0.0.1:${service.port}`);
}

function examples(page, wanted) {
  return codeBlocks(page)
    .filter(({ language }) => language === wanted)
    .map(({ code }) => withOurPorts(code));
}

const startBash = (script) => work.spawn('bash', '-ec', `. '${__dirname}/stand-ins.sh'\n${script}`);
const bash = (script) => startBash(script).ended;

/** What the script prints, provided that each of its commands succeeds. */
async function shell(script) {
  const { code, stdout, stderr } = await bash(script);
  if (code !== 0) throw new Error(`${script}\nexited with ${code}:\n${stderr}`);
  return stdout;
}

const scoredRows = () => work.read('scored.csv').trimEnd().split('\n').length - 1;

test('the demo shows scored rows', async () => {
  expect(await shell('node "$CHECKOUT/examples/scorer/demo.js"')).toMatch(/,score,tier\n1001,.*,25,bronze\n/);
});

test('README.md', async () => {
  const [[handler], [load]] = [examples('README.md', 'ts'), examples('README.md', 'yaml')];
  work.write('domain.ts', handler);
  work.write('load.yaml', load);

  const commands = examples('README.md', 'sh').filter((script) => script.startsWith('rowcall'));
  const printed = await shell(`exec 2>&1\n${commands.join('')}`);

  expect([handler, load]).toEqual([read('examples/scorer/domain.ts'), read('examples/scorer/load.yaml')]);
  expect(scoredRows()).toBe(200);
  expect(work.read('domains.csv')).toMatch(/,domain\n.*@([\w.-]+),.*,\1\n/);
  expect(printed).toContain('Loaded 200 rows into customers');
});

test('docs/command.md', async () => {
  const printed = await shell(examples('docs/command.md', 'sh').join(''));

  expect(printed).toMatch(/The job is valid[^]*COMPLETED.*january[^]*name: score-customers/);
  expect(scoredRows()).toBe(200);
});

test('docs/jobs.md', async () => {
  for (const job of examples('docs/jobs.md', 'yaml')) {
    work.write('example.yaml', job);
    await shell(`rowcall run example.yaml --server ${rowcall.address}`);
  }

  expect(work.read('scored.csv')).toMatch(/^id,score,tier\n1001,25,bronze\n/);
});

test('the batch method of docs/calling-services.md gives what a call for each row does', async () => {
  work.write(
    'batch.yaml',
    examples('docs/calling-services.md', 'yaml').find((job) => job.includes('batch:')),
  );

  await shell(`rowcall run batch.yaml\nrowcall run job.yaml --output one-by-one.csv --server ${rowcall.address}`);

  expect(scoredRows()).toBe(200);
  expect(work.read('scored.csv')).toBe(work.read('one-by-one.csv'));
});

test.each([
  [`--grpc localhost:50051/shop.v1.Scorer/Score`, '--max-failures'],
  ['job.yaml --max-failures 1', '--max-failures'],
  ['job.yaml', 'maxFailures'],
])('after a bad row, "run %s" advises raising %s', async (flags, setting) => {
  const command = `rowcall run ${withOurPorts(flags)} --input faulty.csv --fresh --server ${rowcall.address}`;

  expect((await bash(command)).stderr).toContain(`To go on past bad rows, raise ${setting}.`);
});

test('docs/tables.md', async () => {
  const [load, ...others] = examples('docs/tables.md', 'yaml');
  const naming = others.find((example) => example.includes('eddType'));
  work.write('load.yaml', load + naming);
  work.write('readings.csv', 'logger,time,mm\na,08:00,1.5\na,09:00,2\n');

  const printed = await shell(`rowcall run load.yaml\n${examples('docs/tables.md', 'sh').join('')}`);

  expect(printed).toMatch(
    /Logger +readings-\d{4}-\d\d\n[^]*would remove[^]*Rolled back batch 1 .*\n +readings +2 rows/,
  );
});

testWithPython('docs/python.md', async () => {
  const folder = 'checkout/examples/python-client';
  for (const file of ['generate.py', 'client.py']) {
    work.write(`${folder}/${file}`, withOurPorts(read(`examples/python-client/${file}`)));
  }
  cpSync(join(ROOT, 'examples/scorer'), work.path('checkout/examples/scorer'), { recursive: true });
  symlinkSync(join(ROOT, 'proto'), work.path('checkout/proto'));

  await shell(`cd ${folder}\n${examples('docs/python.md', 'sh').join('')}`);

  expect(work.read(`${folder}/scored.csv`)).toBe(
    'id,amount,member,score,tier\n1,9000,true,90,gold\n4,150,false,1,bronze\n',
  );
  expect(work.read(`${folder}/rejected.csv`)).toMatch(
    /^id,.*,_error\n2,-5,false,3,INVALID_ARGUMENT,.*\n3,n\/a,true,4,BAD_VALUE,.*\n$/,
  );
});

test.each(['docs/sdk.md', 'sdk/README.md'])('%s', async (page) => {
  const [program] = examples(page, 'ts');
  work.write('example.mjs', program.replace('@rowcall/sdk', join(ROOT, 'sdk/dist/index.js')));

  expect(await shell('node example.mjs')).toMatch(/1001[^]*bronze/);
});

test('docs/grpcurl.md', async () => {
  const [list, health, inlineText, readRows, serverFiles, start, watch, cancel, bufCurl] = examples(
    'docs/grpcurl.md',
    'sh',
  );
  const reply = async (script) => JSON.parse(await shell(script));

  expect(await shell(list)).toMatch(/rowcall\.v1\.DatasetService[^]*rowcall\.v1\.SchedulerService/);
  for (const check of [health, bufCurl]) expect(await reply(check)).toEqual({ status: 'SERVING' });

  const { run } = await reply(inlineText);
  const { rows } = await reply(`DATASET=${run.outputDataset}\n${readRows}`);
  expect(rows.map(({ json }) => JSON.parse(json).tier)).toEqual(['gold', 'bronze']);

  expect((await reply(serverFiles)).run).toMatchObject({ result: 'COMPLETED', partitions: 4 });
  expect(scoredRows()).toBe(200);
  expect((await reply(serverFiles)).run.result).toBe('ALREADY_COMPLETE');

  const ofRun = `RUN=${(await reply(start)).run.id}\n`;
  const watching = startBash(ofRun + watch);
  await until('the watch shows progress', () => watching.stdout.includes('"succeeded"'));
  await shell(ofRun + cancel);
  expect(await watching.ended).toMatchObject({ code: 0, stdout: expect.stringContaining('"result": "STOPPED"') });
});
