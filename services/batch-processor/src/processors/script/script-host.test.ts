import fc from 'fast-check';
import { ProcessRequest_Open } from '#contracts/batch_processor';
import { encodeRow, joinBlock, splitBlock } from '#rows/block';
import { decodeResult } from '#rows/result';
import { RowBytes } from '#rows/row-bytes';
import { ROUTE_NEW_ROW } from './hooks';
import { Routing } from './routing';
import { ScriptHost } from './script-host';

// Jest cannot run the engine's dynamic imports.
jest.mock('@jitl/quickjs-wasmfile-release-sync', () => ({
  type: 'sync',
  importFFI: async () => require('@jitl/quickjs-wasmfile-release-sync/ffi').QuickJSFFI,
  importModuleLoader: async () => require('@jitl/quickjs-wasmfile-release-sync/emscripten-module'),
}));

/** A script that has not been through the compilation test. It returns the routed rows and the failures. */
async function scriptOf(body, { kept = '0', columns = ['n'] } = {}) {
  const code = `const kept = ${kept}; exports.consume = (row, ctx) => { ${body} };`;
  const sourceMap = JSON.stringify({ version: 3, sources: [], names: [], mappings: '' });
  const modules = [{ path: 'main.js', code, sourceMap, imports: {}, variables: ['kept'] }];
  const job = { timeout: { seconds: 30 }, routes: { side: {} } };
  const host = await ScriptHost.start(ProcessRequest_Open.create({ job, columns, binding: { modules } }));

  return function consume(rows) {
    const block = joinBlock(rows.map((cells, i) => encodeRow({ number: i + 1, line: i + 2, cells })));
    const routing = new Routing([], columns);
    const consumed = host.consume(RowBytes.from(block, Infinity, Infinity));
    const succeeded = host.resultsOf(consumed, routing);
    if (!succeeded) return consume(rows);
    const routed = splitBlock(succeeded).flatMap((result) => decodeResult(result).rows);
    const fields = routing.routes.map(({ fields }) => fields);
    return { fields, rows: routed.map(({ cells }) => cells), failures: [...consumed.failures.values()] };
  };
}

const outcomeOf = async (body, kept) => (await scriptOf(body, { kept }))([[1]]);

test.each([
  ['Promise.resolve().then(() => ctx.route(row))', 'left a promise waiting in consume'],
  ["for (const text = 'x'.repeat(1000); ; ) ctx.route({ text })", 'used up its 128 MB of memory in consume'],
  ['for (const all = []; ; ) all.push({ all })', 'used up its 128 MB'],
  ['new ArrayBuffer(2 ** 31 - 1)', 'used up its 128 MB'],
  ['try { new ArrayBuffer(200e6); } catch {}', 'used up its 128 MB'],
])('%s fails the run', (body, message) => expect(outcomeOf(body)).rejects.toThrow(message));

test.each([
  "new RangeError('index out of bounds')",
  "new Error('out of memory')",
  'new Error("Couldn\'t allocate a seat")',
  '0',
])("a script's own %s is not taken for lack of memory", (error) =>
  expect(outcomeOf('', `(() => { throw ${error}; })()`)).rejects.toThrow('The script failed in loading'),
);

test.each([
  ['ctx.route({ tags: [new Set([1])] })', '0', 'Cannot route a Set'],
  ['ctx.route(new Map())', '0', 'Cannot route a Map'],
  ['ctx.route({ why: Object.assign(new Error(), { code: 1 }) })', '0', 'Cannot route an Error, as in "why"'],
  ['ctx.route(row, kept[row.n])', '{}', "The route's name is undefined"],
  ['kept.n++', '{ n: 0 }', 'ctx.state'],
  ['kept.push(1)', '[]', 'ctx.state'],
  ['kept.list.push(1)', 'Object.freeze({ list: [] })', 'ctx.state'],
  ['for (const key of kept.keys()) key.n++', 'new Map([[{ n: 0 }, 1]])', 'ctx.state'],
  ['kept.setFullYear(2000)', 'new Date(0)', 'ctx.state'],
])('%s rejects the row', async (body, kept, message) => {
  expect((await outcomeOf(body, kept)).failures[0].message).toContain(message);
});

test('a script may still make JSON of an error itself', async () => {
  const { rows } = await outcomeOf('ctx.route({ why: JSON.stringify(Object.assign(new Error(), { code: 1 })) })');
  expect(rows).toEqual([['{"code":1}']]);
});

test.each([
  ['a row', 'const it = { n: 1 }; ctx.route(it); it.n = 2;', [1]],
  ['a list in a row', 'const n = [1]; ctx.route({ n }); n.push(2);', [{ json: '[1]' }]],
  ['a list in a new row', `const n = [1]; ${ROUTE_NEW_ROW}(ctx, { n }); n.push(2);`, [{ json: '[1]' }]],
  ['a getter in a new row', `let n = 1; ${ROUTE_NEW_ROW}(ctx, { get n() { return n; } }); n++;`, [1]],
])('%s is routed as it was at the time', async (_, body, cells) => {
  expect((await outcomeOf(body)).rows).toEqual([cells]);
});

test('the new rows of anything but the context go to its own route method', async () => {
  const { rows } = await outcomeOf(`${ROUTE_NEW_ROW}({ route: ({ n }) => ctx.route({ n: n + 1 }) }, { n: 1 })`);
  expect(rows).toEqual([[2]]);
});

test('a row may route more than the sandbox could hold', async () => {
  const body = `
    const shared = Object.fromEntries(Array.from({ length: 300 }, (_, i) => ['k' + i, undefined]));
    for (let i = 0; i < 60000; i++) ${ROUTE_NEW_ROW}(ctx, { ...shared, i });`;
  const { rows } = await outcomeOf(body);
  expect(rows.flat()).toEqual([...Array(60_000).keys()]);
});

test('the largest integer key is not taken for another field', async () => {
  const consume = await scriptOf('ctx.route({ [row.n]: 1 })');
  expect(consume([['2147483646'], ['2147483647']]).fields).toEqual([['2147483646', '2147483647']]);
});

test('any cells pass through a script unchanged', async () => {
  const consume = await scriptOf('ctx.route(row)', { columns: ['a', '__proto__', 'é€'] });
  const text = fc.string({ unit: fc.constantFrom(...'abc",\\]\n\0é€😀\x7f', '\ud800', 'x'.repeat(70)) });
  const number = fc.double({ noNaN: true, noDefaultInfinity: true }).map((it) => it + 0);
  const cell = fc.oneof({ weight: 5, arbitrary: fc.string() }, text, fc.integer(), number, fc.constantFrom(null, true));
  const property = fc.property(fc.array(fc.tuple(cell, cell, cell), { minLength: 1 }), (rows) => {
    expect(consume(rows).rows).toEqual(rows);
  });
  fc.assert(property, { seed: 4386, numRuns: 300 });
});

test('rows come out the same whether they are handed over as objects or as JSON', async () => {
  const body = `
    const values = [undefined, null, NaN, -0, 1 / 3, 2 ** 40, true, 'text', '"', 'é' + row.n];
    if (row.n === 'nested') return ctx.route({ nested: [] });
    for (const [route, ...pairs] of JSON.parse(row.n)) {
      const routed = {};
      for (const [key, value] of pairs) routed[key] = values[value];
      if (route) ctx.route(routed, route);
      else ${ROUTE_NEW_ROW}(ctx, routed);
    }`;
  const [asObjects, asJson] = [await scriptOf(body), await scriptOf(body)];
  asJson([['nested']]);
  const pairs = fc.array(fc.tuple(fc.constantFrom('a', 'a', 'b', '7'), fc.nat(9)), { maxLength: 3 });
  const routed = fc.tuple(fc.constantFrom('', '', 'side'), pairs).map(([route, pairs]) => [route, ...pairs]);
  const row = fc.array(routed, { maxLength: 2 }).map((plan) => [JSON.stringify(plan)]);
  // A row that ends in nulls may leave them out.
  const trimmed = ({ rows, ...rest }) => ({
    ...rest,
    rows: rows.map((cells) => cells.slice(0, cells.findLastIndex((cell) => cell !== null) + 1)),
  });
  const property = fc.property(fc.array(row, { minLength: 1 }), (rows) => {
    expect(trimmed(asObjects(rows))).toEqual(trimmed(asJson(rows)));
  });
  fc.assert(property, { seed: 4386, numRuns: 500 });
});
