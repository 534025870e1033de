import { Job } from '#contracts/job';
import { declareRows, declareValues } from '../declarations';
import { RecordTypes } from '../record-types';
import { compile } from './compile';

const IMPORT = "import type { Context, Row } from 'rowcall/script';\n";

function check(code, { files = {}, job = {}, routes } = {}) {
  const full = Job.create(job);
  const declarations = declareRows(new RecordTypes(full, ['kind', 'amount'])) + declareValues(full);
  return compile({ main: 'main.ts', files: { 'main.ts': IMPORT + code, ...files }, declarations, routes }).check;
}

const consuming = (body, before = '') => `${before}\nexport function consume(row: Row, ctx: Context) { ${body} }`;
const messages = (...args) => check(...args).problems.map(({ message }) => message);

test('a misspelled column is shown with its place and a marked line', () => {
  expect(check('export function consume(row: Row) {\n  return row.amont;\n}').problems).toEqual([
    {
      position: { file: 'main.ts', line: 3, column: 14 },
      message: "Property 'amont' does not exist on type 'Row'. Did you mean 'amount'?",
      excerpt: '  return row.amont;\n             ^^^^^',
    },
  ]);
});

test('a problem in an imported file names that file', () => {
  const files = { '../lib/rates.ts': 'export const rate: number = "high";' };
  const { problems } = check(consuming('ctx.route({ rate })', "import { rate } from '../lib/rates.js';"), { files });
  expect(problems.map(({ position }) => position)).toEqual([{ file: '../lib/rates.ts', line: 1, column: 14 }]);
});

test('record types narrow by their column, and parameters are known by name', () => {
  const recordTypes = { Call: { fields: { amount: 'REAL' } }, Trailer: { when: 'T', columns: ['kind', 'count'] } };
  const job = { script: { recordTypes, recordTypeColumn: 'kind' }, parameters: { region: 'EU' } };
  expect(
    messages(consuming("if (row.kind === 'Call') ctx.log(row.amount * 2, ctx.parameters.region)"), { job }),
  ).toEqual([]);
  expect(messages(consuming('ctx.log(row.amount, ctx.parameters.regio)'), { job })).toEqual([
    expect.stringContaining("'amount' does not exist"),
    expect.stringContaining("'regio' does not exist"),
  ]);
});

test('the outline and the routes are returned', () => {
  const code = consuming(
    "ctx.route(row, big(row) ? 'a' : 'b'); ctx.route(row)",
    'const LIMIT = 1, big = (row: Row) => +row.amount > LIMIT;',
  );
  const { outline, routes, computedRoutes } = check(code);
  expect(outline.map(({ kind, name, position }) => `${kind} ${name} ${position.line}`)).toEqual([
    'VARIABLE LIMIT 2',
    'FUNCTION big 2',
    'HOOK consume 3',
  ]);
  expect([routes, computedRoutes]).toEqual([['', 'a', 'b'], false]);
  expect(check('export const consume = (row, ctx) => ctx.route(row, row.kind);').computedRoutes).toBe(true);
});

test.each([
  [consuming("ctx.route(row, 'odd')"), 'Rows routed to "odd" would go nowhere'],
  [consuming("ctx.log(row['Unit price'], row[row.kind])"), "'Unit price' does not exist"],
  [consuming('console.log(row)'), 'Use ctx.log'],
  [consuming('ctx.log(process.env)'), 'no files, network or environment'],
  [consuming('ctx.log(fs)', "import fs from 'fs';"), /import only other script files|no files, network/],
  ['export async function consume() {}', '"async" cannot be used'],
  ['export function* consume() {}', 'must be a plain function'],
  [consuming('[row].forEach(async (it) => ctx.route(it))'), '"async" cannot be used'],
  [consuming('Promise.resolve().then(() => ctx.route(row))'), '"Promise" cannot be used'],
  [consuming("ctx.log((1).toLocaleString('de-DE'))"), 'would ignore its locale'],
  [consuming("row.kind.localeCompare('a', undefined, { numeric: true })"), 'would ignore its locale'],
  [consuming('new Intl.Collator()'), 'has no locales'],
  [consuming('Object.groupBy([row], () => 1)'), 'ES2023, and nothing newer'],
  [consuming("fetch('/')"), 'has no network'],
  [consuming('structuredClone(row)'), 'Copy with'],
  [consuming('ctx.log(ctx.parameters.day)'), 'Declare it under "parameters"'],
  [consuming('ctx.log(a)', "import { a } from './nope';"), "no .ts or .js file at './nope'"],
  ['export function endBatch(c) { c.route({}); }', 'ctx.route works in consume, drain, not in endBatch'],
  ["export const drain = (ctx: Context) => ctx.reject('no');", 'not in drain'],
  ["export function commit(ctx) { ctx.cancelBatch('no'); }", 'not in commit'],
  ['export function consume() {}\nexport function endbatch() {}', 'Did you mean "endBatch"?'],
  ['export function consume() {}\nfunction drain() {}', 'Export "drain"'],
  ['export const limit = 1;', 'exports no hook'],
])('refuses %j', (code, advice) => {
  expect(messages(code, { routes: ['even'] })).toEqual([
    expect.stringMatching(advice instanceof RegExp ? advice : advice.replaceAll(/[?.]/g, '\\$&')),
  ]);
});

test.each([
  'let n = 0;',
  'var n = 0;',
  'const seen = new Set(), a = 1;',
  'const all: Row[] = [];',
  'const sums = {} as Record<string, number>;',
  'const began = Date.now();',
  'const began = new Date();',
  'const next = (() => { let n = 0; return () => ++n; })();',
  'const ids = { n: 0, next() { return ++this.n; } };',
  'const ALL = [{ word: /a/g }];',
  'const sums = new Float64Array(1);',
  'const ids = new Set([1].values());',
  'const { a = Math.random() } = { a: undefined };',
  'const { [Math.random()]: a } = [1];',
  'class Map { constructor(all) {} } const ids = new Map([[1, 2]]);',
  'class Ids { static #n = 0; }',
  'class Ids { [Math.random()]() {} }',
  'class Ids extends (() => Object)() {}',
  'function id() {} id.last = 0;',
  'namespace Ids { export const a = 1; }',
  'function note() { (globalThis as any).n = 1; }',
  'export default [1].values();',
])('has module state: %s', (code) => {
  expect(check(consuming('', code))).toMatchObject({ problems: [], moduleState: { file: 'main.ts', line: 2 } });
});

test.each([
  ['counter.ts', '\nlet n = 0; export const count = () => ++n;'],
  ['counter.js', 'export function count() {\ncount = () => 2; }'],
  ['counter.js', 'export function count() {\n[count] = [() => 2]; }'],
  ['counter.js', '\nconst a = b, b = a; export function count() {}'],
])('has module state in an imported %s: %j', (file, code) => {
  const checked = check(consuming('count()', "import { count } from './counter';"), { files: { [file]: code } });
  expect(checked).toMatchObject({ problems: [], moduleState: { file, line: 2 } });
});

test.each([
  "'use strict'; type A = 1; interface B {} declare const c: number;",
  'const DAY = 24 * 60, LABEL = `${DAY} min`, LOW = -Infinity, NONE = undefined, BIG = 1n;',
  "const RATES = { a: [1, null], ['b']: { c: true }, none: [] } as const, MORE = { ...RATES, RATES, one: RATES.a[0] };",
  "const CODES = new Map<string, number>([['a', 1]]), ALL = new Set(['a']), START = new Date('2025-01-01');",
  'const NONE = Object.freeze([]), WORD = /^g+y$/i, { round, PI } = Math, TURN = 2 * Math.PI;',
  'const twice = (n) => { let m = n; m += n; return m; }, money = { add: (a, b) => a + b, twice };',
  'function sum(this: number) { return this; } class Ids extends Error { #n = 0; static of() {} } enum Kind { A, B = A + 2 }',
])('has no module state: %s', (code) => {
  expect(check(consuming('', code))).toMatchObject({ problems: [], moduleState: undefined });
});

describe('a null may come from the columns that its value is computed from', () => {
  const sourcesOf = (body) => {
    const code = `const RATES = { a: 1 }; const clean = (text) => text && text.trim();
      export const consume = (row, ctx) => { ${body} };`;
    return compile({ main: 'main.ts', files: { 'main.ts': code }, declarations: '' }).nullSources;
  };

  test.each([
    ["ctx.route({ k: row['a'], other: row.b })", ['a']],
    ['ctx.route({ k: null, other: row.b })', []],
    ['ctx.route({ k: row.a ?? undefined })', []],
    ['ctx.route({ k: row.a > 5 ? "gold" : null, other: row.b })', ['a']],
    ['ctx.route({ k: clean(row.a), other: clean(row.b) })', ['a']],
    ['ctx.route({ k: RATES[row.a] ?? null })', ['a']],
    ['const { a: k, b } = row; ctx.route({ k, b })', ['a']],
    ['let k = null; if (row.a) k = row.b; ctx.route({ k, other: row.c })', ['a', 'b']],
    ['const out = { k: null, other: row.c }; if (row.a) out.k = 1; ctx.route(out)', ['a']],
    ['const all = []; all.push(row.a); for (const k of all) ctx.route({ k, other: row.b })', ['a']],
    ['ctx.route({ k: clean(row) })', undefined],
    ['ctx.state.last = row.a; ctx.route({ k: ctx.state.last })', undefined],
    ['[row.a].forEach((k) => ctx.route({ k }))', undefined],
    ['const name = "k"; ctx.route({ k: null, [name]: row.a })', undefined],
  ])('%s', (body, columns) => expect(sourcesOf(body).keys.k?.names.sort()).toEqual(columns));

  test.each([
    ['ctx.state.last = row.a; ctx.route({ ...row, k: ctx.state.last }); ctx.route(row)', ['a']],
    ['for (const key in row) ctx.route({ [key]: row[key] })', undefined],
  ])('or else from any that the script reads: %s', (body, columns) => {
    expect(sourcesOf(body).read?.names).toEqual(columns);
  });
});
