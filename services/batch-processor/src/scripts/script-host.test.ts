import { HOOKS_OF_METHOD } from '../hooks';
import { MARKS, outcomesOf } from '../outcomes';
import { Sandbox } from './sandbox';

// Jest cannot run the engine's dynamic imports.
jest.mock('@jitl/quickjs-wasmfile-release-sync', () => ({
  type: 'sync',
  importFFI: async () => require('@jitl/quickjs-wasmfile-release-sync/ffi').QuickJSFFI,
  importModuleLoader: async () => require('@jitl/quickjs-wasmfile-release-sync/emscripten-module'),
}));

/** What becomes of one row, in a script that has not been through the compilation test. */
async function outcomeOf(body, kept = '0') {
  const code = `const kept = ${kept}; exports.consume = (row, ctx) => { ${body} };`;
  const sourceMap = JSON.stringify({ version: 3, sources: [], names: [], mappings: '' });
  const module = { path: 'main.js', code, sourceMap, imports: {}, variables: ['kept'] };
  const job = { shapes: [['n']], routes: [], parameters: {}, variables: {} };
  const sandbox = await Sandbox.load([module], { ...job, marks: MARKS, hooksOfMethod: HOOKS_OF_METHOD }, 30_000);
  const { layouts } = sandbox.consume([0, 1]);
  return outcomesOf(sandbox.events(), layouts, sandbox.lines)[0];
}

test.each([
  ['Promise.resolve().then(() => ctx.route(row))', 'left a promise waiting in consume'],
  ['try { new ArrayBuffer(200e6); } catch {}', 'used up its 128 MB'],
])('%s fails the run', (body, message) => expect(outcomeOf(body)).rejects.toThrow(message));

test('binary data is refused wherever a constant holds it', () =>
  expect(outcomeOf('', '{ sums: new Int32Array(1) }')).rejects.toThrow('cannot be frozen'));

test.each([
  ['ctx.route({ tags: [new Set([1])] })', '0', 'Cannot route a Set'],
  ['ctx.route(new Map())', '0', 'Cannot route a Map'],
  ['ctx.route({ why: Object.assign(new Error(), { code: 1 }) })', '0', 'Cannot route an Error, as in "why"'],
  ['ctx.route(row, kept[row.n])', '{}', "The route's name is undefined"],
  ['kept.n++', '{ n: 0 }', 'ctx.state'],
  ['kept.push(1)', '[]', 'ctx.state'],
  ['kept.setFullYear(2000)', 'new Date(0)', 'ctx.state'],
  ['kept.ids.next()', '{ ids: [1].values() }', 'ctx.state'],
  ["kept[0].test('a')", '[/a/g]', 'where its last match ended'],
])('%s rejects the row', async (body, kept, message) => {
  expect((await outcomeOf(body, kept)).message).toContain(message);
});

test('a script may still make JSON of an error itself', async () => {
  const [{ cells }] = await outcomeOf('ctx.route({ why: JSON.stringify(Object.assign(new Error(), { code: 1 })) })');
  expect(cells).toEqual(['{"code":1}']);
});
