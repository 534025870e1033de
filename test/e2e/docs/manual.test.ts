import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { startRowcall } from 'rowcall/testing';
import scorer from '../../../examples/scorer/server';
import { ROOT, Workspace } from '../../support/workspace';

let work, rowcall, service;

beforeAll(async () => {
  work = new Workspace();
  work.env.CHECKOUT = ROOT;
  [rowcall, service] = await Promise.all([startRowcall({ files: work.folder }), scorer.start()]);
  cpSync(join(ROOT, 'examples/scorer/customers.csv'), work.path('customers.csv'));
  work.write('job.yaml', withOurPorts('examples/scorer/job.yaml'));
});
beforeEach(() => work.write('scored.csv', ''));
afterAll(async () => {
  await rowcall.close();
  await Promise.all([service.stop(), work.close()]);
});

function withOurPorts(file) {
  return readFileSync(join(ROOT, file), 'utf8')
    .replaceAll('localhost:4386', rowcall.address)
    .replaceAll('localhost:50051', `127.0.0.1:${service.port}`);
}

function examples(page, language) {
  return [...withOurPorts(page).matchAll(new RegExp(`^\`\`\`${language}\n([^]*?)^\`\`\``, 'gm'))].map(
    ([, code]) => code,
  );
}

/** What the script prints, provided that each of its commands succeeds. */
async function shell(script) {
  const { code, stdout, stderr } = await work.spawn('bash', '-ec', `. '${__dirname}/stand-ins.sh'\n${script}`).ended;
  if (code !== 0) throw new Error(`${script}\nexited with ${code}:\n${stderr}`);
  return stdout;
}

const scoredRows = () => work.read('scored.csv').trimEnd().split('\n').length - 1;

test('the demo shows scored rows', async () => {
  expect(await shell('node "$CHECKOUT/examples/scorer/demo.js"')).toMatch(/,score,tier\n1001,.*,25,bronze\n/);
});

test('README.md', async () => {
  await shell(examples('README.md', 'sh').find((script) => script.startsWith('rowcall')));

  expect(scoredRows()).toBe(200);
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

test.each(['docs/sdk.md', 'sdk/README.md'])('%s', async (page) => {
  const [program] = examples(page, 'ts');
  work.write('example.mjs', program.replace('@rowcall/sdk', join(ROOT, 'sdk/dist/index.js')));

  expect(await shell('node example.mjs')).toMatch(/1001[^]*bronze/);
});

test('docs/grpcurl.md', async () => {
  const [list, health, inlineText, readRows, serverFiles] = examples('docs/grpcurl.md', 'sh');
  const reply = async (script) => JSON.parse(await shell(script));

  expect(await shell(list)).toMatch(/rowcall\.v1\.DatasetService[^]*rowcall\.v1\.SchedulerService/);
  expect(await reply(health)).toEqual({ status: 'SERVING' });

  const { run } = await reply(inlineText);
  const { rows } = await reply(`DATASET=${run.outputDataset}\n${readRows}`);
  expect(rows.map(({ json }) => JSON.parse(json).tier)).toEqual(['gold', 'bronze']);

  expect((await reply(serverFiles)).run).toMatchObject({ result: 'COMPLETED', partitions: 4 });
  expect(scoredRows()).toBe(200);
  expect((await reply(serverFiles)).run.result).toBe('ALREADY_COMPLETE');
});
