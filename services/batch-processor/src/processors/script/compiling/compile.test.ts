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
const COUNTER = 'function counter() { let n = 0; return () => ++n; }';
const IDS = 'class Ids { #n = 0; take() { return ++this.#n; } }';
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
  [consuming('for (const id of ids) break;', 'function* count() { yield 1; } const ids = count();'), 'would rewind it'],
  [consuming('ctx.log(sums)', 'const sums = new Float64Array(1);'), 'Use a plain array'],
  [consuming('WORD.test(row.kind)', 'const WORD = /a/gi;'), 'where its last match ended'],
  [consuming('const it = WORD; it.exec(row.kind)', 'const WORD = /a/y;'), 'where its last match ended'],
  [consuming('for (const it of [A, B]) it.exec(row.kind)', 'const A = /a/, B = /b/g;'), 'last match ended'],
  [consuming('first(WORD)', "const WORD = RegExp('a', 'g'), first = (it) => it.exec('a');"), 'last match ended'],
  [consuming('for (const { it } of ALL) it.exec(row.kind)', 'const ALL = [{ it: /a/g }];'), 'last match ended'],
  [consuming('WORD.exec(row.kind)', "const all = (it) => new RegExp(it, 'g'), WORD = all('a');"), 'last match ended'],
  [consuming("has('a')", 'const has = (() => { const it = /a/g; return (s) => it.test(s); })();'), 'last match ended'],
  ['export function consume() {}\nexport function endbatch() {}', 'Did you mean "endBatch"?'],
  ['export function consume() {}\nfunction drain() {}', 'Export "drain"'],
  ['export const limit = 1;', 'exports no hook'],
])('refuses %j', (code, advice) => {
  expect(messages(code, { routes: ['even'] })).toEqual([
    expect.stringMatching(advice instanceof RegExp ? advice : advice.replaceAll(/[?.]/g, '\\$&')),
  ]);
});

test.each([
  ['let n = 0;', 'n++'],
  ['let n = 0;', '[n] = [1]'],
  ['const seen = new Set();', 'seen.add(row.kind)'],
  ['const sums = { all: [0] };', 'sums.all[0] += 1'],
  ['const last = {};', 'Object.assign(last, row)'],
  ['const rows = []; function keep(row) { rows.push(row); }', 'keep(row)'],
  ["import { count } from './counter';", 'count()'],
  ['const next = (() => { let n = 0; return () => ++n; })();', 'next()'],
  [
    'function tally(all: Row[] = []) { return { note(it) { all.push(it); } }; } const seen = tally();',
    'seen.note(row)',
  ],
  ['class Ids { #n = 0; next() { return ++this.#n; } } const ids = new Ids();', 'ids.next()'],
  ['class Ids { static n = 0; static next() { return ++this.n; } }', 'Ids.next()'],
  [`${COUNTER} const ids = () => counter(), next = ids();`, 'next()'],
  [`${COUNTER} const all = new Map(); all.set('a', counter());`, "all.get('a')()"],
  [`${COUNTER} const all = [1, 2].map(counter);`, 'all[0]()'],
  [`${IDS} const all = new Map([['a', new Ids()]]);`, "all.get('a')!.take()"],
  [`${IDS} const all = [new Ids()];`, 'all.forEach((it) => it.take())'],
  [`${IDS} class More extends Ids {} const ids = new More(), use = (it) => it.take();`, 'use(ids)'],
  [
    `${IDS} class Shop { #ids = new Ids(); sell() { return this.#ids.take(); } } const shop = new Shop();`,
    'shop.sell()',
  ],
  [`${IDS} const next = (() => { const ids = new Ids(); return () => ids.take(); })();`, 'next()'],
  ['class Ids { #n = 0; take = () => ++this.#n; } const ids = new Ids();', 'ids.take()'],
  ['class Ids { #n = 0; take; constructor() { this.take = () => ++this.#n; } } const ids = new Ids();', 'ids.take()'],
  ['class Ids { #n = 0; get fresh() { return ++this.#n; } } const ids = new Ids();', 'ctx.log(ids.fresh)'],
  [`${IDS} const all = { a: new Ids() };`, 'for (const it of Object.values(all)) it.take()'],
  [`${COUNTER} const make = (it) => it(), next = make(counter);`, 'next()'],
  ['class Log { #all: Row[] = []; all() { return this.#all; } } const log = new Log();', 'log.all().push(row)'],
  ['function id() {} id.last = 0;', 'let it; it = id; it.last = 1'],
  ['let n = 0; class Item { id = ++n; }', 'new Item()'],
  ['let n = 0; const steps = []; steps.push(() => n++);', 'steps[0]()'],
  ['let n = 0; const steps = { a() { n++; } };', 'steps[row.kind]()'],
  ['let n = 0; const later = (it) => () => it(), next = later(() => n++);', 'next()'],
  ['function id() {} id.last = 0;', 'const it = id; it.last++'],
  ['function id() {} function bump(it) { it.n = 1; }', 'bump(id)'],
  ['const all = (() => { const list: Row[] = []; return () => list; })();', 'all().push(row)'],
  [
    'const put = (to, it) => to.push(it), keep = (() => { const all: Row[] = []; return (it) => put(all, it); })();',
    'keep(row)',
  ],
  ['const next = (() => { const it = [1].values(); return () => it.next(); })();', 'next()'],
  ['', 'const all = globalThis as any; all.n = 1'],
])('refuses state outside the hooks: %s %s', (before, body) => {
  const files = { 'counter.ts': 'let n = 0;\nexport const count = () => ++n;' };
  expect(messages(consuming(body, before), { files })).toEqual([expect.stringContaining('Keep it in ctx.state')]);
});

test.each([
  ['const RATES = new Map(); for (const it of [1, 2]) RATES.set(it, it);', 'ctx.log(RATES.get(1))'],
  ['const ALL = []; function fill() { ALL.push(1); } fill();', 'ctx.log([...ALL].sort())'],
  [
    'const has = (() => { const all = new Set(); [1].forEach((it) => all.add(it)); return (it) => all.has(it); })();',
    'has(1)',
  ],
  [
    'class Rate { #by; constructor(by) { this.#by = by; } of(n) { return n * this.#by; } } const vat = new Rate(2);',
    'vat.of(1)',
  ],
  ['const SPACES = / /g, BIG = /big/;', "BIG.test(row.kind.replace(SPACES, '')); row.kind.localeCompare('a')"],
  ['const n = 1;', 'let n = 0; n++'],
  ['const money = { add: (a, b) => a + b };', 'ctx.state.sum = money.add(1, 2)'],
  ['const ALL = { a: 1 }, SET = new Set([1]);', 'Object.entries(ALL).sort(); SET.values().next()'],
  [
    'const money = { add: (n) => n }; class Sum { n = 0; add(n) { return (this.n += n); } }',
    'new Sum().add(money.add(1))',
  ],
  [
    'const safely = (use) => (it) => use(it), tally = safely((ctx) => [() => ctx.state.n++].map((step) => step()));',
    'tally(ctx)',
  ],
  ['const ALL = [{ find: /a/, strip: /b/g }];', "for (const { find, strip } of ALL) find.exec('a'.replace(strip, ''))"],
  [COUNTER, 'const next = counter(); next()'],
  [`${IDS} const FIRST = (() => new Ids().take())();`, 'const ids = new Ids(); ids.take()'],
  ['function sum(all) { let n = 0; all.forEach((it) => (n += it)); return n; } const SUM = sum([1]);', 'sum([SUM])'],
  [
    'const each = (all, use) => { for (const it of all) use(it); }, ALL: number[] = []; each([1], (it) => ALL.push(it));',
    'each(ALL, ctx.log)',
  ],
  [
    'const ALL = (() => { const all: number[] = []; function add(it) { all.push(it); } add(1); return all; })();',
    'ctx.log(ALL)',
  ],
  [
    'class List { #all: number[] = []; add(it) { this.#all.push(it); return this; } } const ONE = new List().add(1);',
    'new List().add(ONE)',
  ],
  ['const put = (to, it) => to.push(it), ALL = []; put(ALL, 1);', 'put((ctx.state.all ??= []), ALL)'],
  [
    'const START = { n: 0 };',
    'let it = START; it = { ...it }; it.n++; const { ...copy } = START; copy.n++; let { n } = START; n++',
  ],
  ['const ALL = { a: { n: 0 } }, pick = (from) => from.a;', 'pick(ctx.state).n += pick(ALL).n'],
  ['const ALL = { spaces: / /g, big: /big/ };', 'ALL.big.test(row.kind); const it = /a/g; while (it.exec(row.kind));'],
  ["const WORD = new RegExp('a b'.replace(/ /g, '|'));", 'WORD.test(row.kind)'],
])('allows constants: %s %s', (before, body) => {
  expect(messages(consuming(body, before))).toEqual([]);
});
