import { cpSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { startRowcall } from 'rowcall/testing';
import scorer from '../../examples/scorer/server';
import { startLoopbackServer } from '../support/loopback-server';
import { ROOT, Workspace } from '../support/workspace';
import { install, link } from './install';

let project, packed, service, address;

beforeAll(async () => {
  project = new Workspace();
  project.write('package.json', { name: 'consumer' });
  packed = [install(project, '.'), install(project, 'sdk')];
  link(project.folder, [
    '@grpc/grpc-js',
    '@grpc/proto-loader',
    '@grpc/reflection',
    '@types/node',
    'stripe',
    '@nestjs/common',
    '@nestjs/core',
    'reflect-metadata',
  ]);
  await node('node_modules/rowcall/services/cli/bin/rowcall.js', 'examples', 'copied');
  renameSync(project.path('copied/package.json'), project.path('examples.json'));
  cpSync(project.path('copied'), project.folder, { recursive: true });
  rmSync(project.path('copied'), { recursive: true });
  service = await scorer.start();
  address = `127.0.0.1:${service.port}`;
});
afterAll(() => Promise.all([service.stop(), project.close()]));

const node = (...args) => project.spawn(process.execPath, ...args).ended;

test('each tarball has its licence and README, and no tests', () => {
  for (const paths of packed) {
    expect(paths).toEqual(expect.arrayContaining(['LICENSE', 'README.md']));
    expect(paths.filter((path) => /\.test\.|fixtures|tsbuildinfo/.test(path) && !path.startsWith('examples/'))).toEqual(
      [],
    );
  }
});

test("the examples come with a list of the recipes' packages, and overwrite no folder", async () => {
  const { dependencies } = JSON.parse(project.read('examples.json'));
  const imports = project.read('scorer/server.js').match(/@grpc\/[\w-]+/g);
  expect(Object.keys(dependencies)).toEqual([...imports, 'stripe']);

  const ended = await node('node_modules/rowcall/services/cli/bin/rowcall.js', 'examples', 'scorer');
  expect(ended).toMatchObject({ code: 2, stderr: expect.stringContaining('scorer exists already') });
});

test('the command runs a job from a .proto file into a workbook', async () => {
  const { bin } = JSON.parse(project.read('node_modules/rowcall/package.json'));
  const job = ['scorer/job.yaml', '--var', `address=${address}`, '--proto', 'scorer/scorer.proto'];

  const ended = await project.spawn(
    project.path(`node_modules/rowcall/${bin.rowcall}`),
    'run',
    job,
    '--output',
    'out.xlsx',
  ).ended;

  expect(ended).toMatchObject({ code: 0, stderr: expect.stringContaining('200 of 200 rows succeeded') });
  expect(project.has('out.xlsx')).toBe(true);
});

test('the handler example looks customers up and updates them through an npm client', async () => {
  let throttled = false;
  using stripe = await startLoopbackServer(({ method, url }) => {
    const name = /email=(\w+)/.exec(url)?.[1];
    if (method === 'GET') return [200, { data: url.includes('exampel') ? [] : [{ id: `cus_${name}` }] }];
    if (url.endsWith('ben') && !throttled) return ((throttled = true), [429, { error: { message: 'Slow down' } }]);
    return [200, { id: url.split('/').at(-1) }];
  });
  project.env.ROWCALL_SECRET_STRIPE = 'sk_test_example';

  const job = ['sync-customers/job.yaml', '--var', `api=${stripe.url}`];
  const ended = await node('node_modules/rowcall/services/cli/bin/rowcall.js', 'run', job);

  expect(ended.stderr).toContain('2 of 3 rows succeeded');
  expect(project.read('sync-customers/synced.csv')).toContain('ben@example.com,free,cus_ben\n');
  expect(project.read('sync-customers/rejects.csv')).toContain('cleo@exampel.com,team,4,REJECTED');
  const ofBen = stripe.requests.filter(({ url }) => url.includes('ben'));
  expect(ofBen.map(({ method, body }) => `${method} ${body}`)).toEqual([
    'GET ',
    'POST metadata[plan]=free',
    'POST metadata[plan]=free',
  ]);
  expect(ofBen[2].headers['idempotency-key']).toBe(ofBen[1].headers['idempotency-key']);
});

test('npm link puts both commands on the PATH', async () => {
  // Before version 11, npm would build in spite of --ignore-scripts.
  const script = `cd node_modules/rowcall && npm_config_prefix='${project.path('global')}' npm link --offline --script-shell true`;
  expect(await project.spawn('bash', '-c', script).ended).toMatchObject({ code: 0 });

  for (const command of ['rowcall', 'BatchLauncher']) {
    const { stdout } = await project.spawn(project.path(`global/bin/${command}`), '--help').ended;
    expect(stdout).toContain(`Usage: ${command}`);
  }
});

test('the SDK example runs as an ES module', async () => {
  await using rowcall = await startRowcall();

  const ended = await node('sdk/gold-customers.mjs', rowcall.address, address);

  expect(ended).toMatchObject({ code: 0, stdout: expect.stringMatching(/^[1-9]\d* of 200 customers are gold/) });
});

test("the jest example passes under jest's own defaults", async () => {
  const ended = await node(join(ROOT, 'node_modules/jest/bin/jest.js'), '--runInBand');

  expect(ended).toMatchObject({ code: 0, stderr: expect.stringContaining('2 passed') });
});

test.each([
  ['commonjs', (name, from) => `const { ${name} } = require('${from}'); console.log(typeof ${name});`],
  ['module', (name, from) => `import { ${name} } from '${from}'; console.log(typeof ${name});`],
])('every entry point loads as %s', async (type, load) => {
  const program =
    load('connect', '@rowcall/sdk') +
    load('RunHandle', 'rowcall') +
    load('startRowcall', 'rowcall/testing') +
    load('openRowcall', 'rowcall/embedded');

  expect(await node(`--input-type=${type}`, '--eval', program)).toMatchObject({ stdout: 'function\n'.repeat(4) });
});

const tsc = (name, files, compilerOptions) => {
  const shared = { target: 'es2022', lib: ['es2022'], types: ['node'], strict: true };
  project.write(`${name}.json`, { files, compilerOptions: { ...shared, ...compilerOptions } });
  return node(join(ROOT, 'node_modules/typescript/bin/tsc'), '--project', `${name}.json`);
};

test('the NestJS example embeds rowcall, calls its own providers, and ends by itself', async () => {
  const options = { module: 'node16', experimentalDecorators: true, emitDecoratorMetadata: true, skipLibCheck: true };
  expect(await tsc('nest', ['nest-service/main.ts'], options)).toMatchObject({ code: 0, stdout: '' });

  const { code, stdout } = await node('nest-service/main.js', 'nest-service/plans.csv');

  // Its own logger still prints, although the services have silenced theirs.
  expect(stdout).toMatch(
    /ana@example.com: free to team[^]*ben@example.com: team to business[^]*line 3: no such account/,
  );
  expect(code).toBe(0);
});

test.concurrent.each([
  ['commonjs', ['ts'], { module: 'commonjs', moduleResolution: 'node10', ignoreDeprecations: '6.0' }],
  ['node16', ['mts', 'cts'], { module: 'node16' }],
  ['bundler', ['ts'], { module: 'esnext', moduleResolution: 'bundler' }],
])('the types check under %s', async (name, endings, options) => {
  const program = `
    import { connect, type RowcallClient, type Run } from '@rowcall/sdk';
    import type { RunHandle } from 'rowcall';
    import { openRowcall } from 'rowcall/embedded';
    import type { Context, Handler } from 'rowcall/handler';
    import type { Context as ScriptContext } from 'rowcall/script';
    import { startRowcall } from 'rowcall/testing';

    export const run: Promise<Run> = connect().run({ partition: { fixedCount: 2 } }, { input: [{ id: 1 }] });
    export const clients: Promise<RowcallClient>[] = [startRowcall(), openRowcall()];
    export const handle: RunHandle = connect().handle('id');
    export const consume = (ctx: ScriptContext) => ctx.route({});
    // @ts-expect-error
    startRowcall().then((client) => client.run({ concurrency: 'many' }));

    const handler: Handler<{ id: string }, { n: number }> = (row, ctx: Context) => ({ n: row.id.length + ctx.line });
    export async function typed(client: RowcallClient) {
      for await (const row of client.handle(await client.run({}, { handler })).rows()) {
        row.id.repeat(row.n);
        // @ts-expect-error
        row.other;
      }
      const batched = await client.start<{ id: string }[], { n: number }[]>({ batch: {} }, { handler: () => [] });
      for await (const row of batched.rows()) row.id.repeat(row.n);
      // @ts-expect-error
      await client.run<{ id: string }, { n: number }>({}, { handler: async (row) => ({ n: row.id }) });
    }`;
  const files = endings.map((ending) => `${name}.${ending}`);
  for (const file of files) project.write(file, program);

  expect(await tsc(name, files, { ...options, noEmit: true })).toMatchObject({ code: 0, stdout: '' });
});
