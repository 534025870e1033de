import { symlinkSync } from 'node:fs';
import { connect } from '#sdk';
import { Workspace } from '../../support/workspace';
import { shareHandlerServer } from './handling';

const server = shareHandlerServer();
const jobOf = (file) => ({ input: { text: 'id\n1' }, handler: { file } });

test.concurrent.each([
  ['a.ts', `import { n } from './a/n.js';\nenum E { A }\nexport default (): object => ({ n: n + E.A });`],
  ['b.mts', `const n: number = await Promise.resolve(1);\nexport default () => ({ n });`],
  ['c.cts', `let n = 0;\nmodule.exports = (): object => ({ n });\nmodule.exports.setup = () => n++;`],
  ['d.js', `let n = 0;\nexport const setup = () => n++;\nexport default () => ({ n });`],
  ['e.cjs', `let n = 0;\nexports.__esModule = true;\nexports.setup = () => n++;\nexports.default = () => ({ n });`],
])('%s runs with no build step', async (file, source) => {
  server.files.write('a/n.ts', 'export const n: number = 1;');
  server.files.write(file, source);

  expect(await server.rows(await server.client.run({ ...jobOf(file), name: file }))).toEqual([{ id: '1', n: 1 }]);
});

test.each([
  ['none.mjs', 'export const handler = () => {};', /none.mjs cannot be loaded: Its default export is not a function/],
  ['typo.ts', 'export default () => {\n  const = 1;\n};', /typo.ts cannot be loaded: .*typo.ts:2/],
  ['needs.ts', `import it from 'absent';\nexport default it;`, /Cannot find module 'absent' \(\S*needs.ts:1\)$/],
  ['exits.mjs', 'process.exit(0);', /called process.exit/],
  ['rows.csv', 'module.exports = () => {}', /not a TypeScript or JavaScript file/],
])('%s is refused before there is a run', async (file, source, message) => {
  server.files.write(file, source);

  await expect(server.client.run(jobOf(file))).rejects.toThrow(message);
});

test('a server runs only what its operator has put under --files', async () => {
  await using elsewhere = new Workspace();
  const source = `require('node:fs').writeFileSync(${JSON.stringify(elsewhere.path('ran'))}, ''); module.exports = () => {};`;
  elsewhere.write('h.cjs', source);
  server.files.write('node_modules/tool/index.js', source);
  symlinkSync(elsewhere.path('h.cjs'), server.files.path('link.cjs'));

  for (const file of [elsewhere.path('h.cjs'), '../missing.cjs', 'link.cjs', 'node_modules/tool/index.js']) {
    await expect(server.client.run(jobOf(file))).rejects.toThrow('only handlers that are under its --files folder');
  }
  await using strict = connect((await elsewhere.serve('--files', '.')).address);
  await expect(strict.run(jobOf('h.cjs'))).rejects.toThrow('--allow-handlers');
  await expect(strict.definitions.apply({ ...jobOf('h.cjs'), name: 'stored' })).rejects.toThrow('--allow-handlers');
  expect(elsewhere.has('ran')).toBe(false);
});

test('with --server, a workflow hands the replies of one handler to the next', async () => {
  server.files.write('flow/in.csv', 'id\n1\n2\n');
  server.files.write('flow/find.mjs', 'export default ({ id }) => ({ user: { n: id * 2 } })');
  server.files.write('flow/update.mjs', 'export default ({ user }) => ({ total: user.n + 1 })');
  const update = { handler: { file: 'update.mjs' }, output: { file: 'out.csv', fields: ['id', 'total'] } };
  server.files.write('flow/flow.json', {
    nodes: [
      { name: 'find', job: { input: { file: 'in.csv' }, handler: { file: 'find.mjs' } } },
      { name: 'update', from: ['find'], job: update },
    ],
  });

  const ended = await server.files.rowcall('run', 'flow/flow.json', '--server', server.process.address);

  expect(ended).toMatchObject({ code: 0 });
  expect(server.files.read('flow/out.csv')).toBe('id,total\n1,3\n2,5\n');
});
