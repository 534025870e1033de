import { startRowcall } from '../../../dist/services/cli/src/testing';
import { Workspace } from '../../support/workspace';
import { all, counting } from './scripting';

const work = new Workspace();
let rowcall;
beforeAll(async () => (rowcall = await startRowcall({ files: work.folder })));
afterAll(() => Promise.all([rowcall.close(), work.close()]));

const rowsOf = (run, route) => all(rowcall.handle(run.id).rows({ route, partial: true }));
const rejectsOf = (run) => all(rowcall.handle(run.id).rejects());
const logOf = (run) => run.report.log.map(({ text }) => text).join(' ');

const SUM = `
  export function beginBatch(ctx) { ctx.state.sum = 0; }
  export function drain(ctx) { ctx.route({ sum: ctx.state.sum }, 'totals'); }`;
const routes = { totals: {} };

test('hooks run in order, and a cancelled batch rolls back in place of its commit', async () => {
  const hooks = ['initialize', 'beginBatch', 'drain', 'endBatch', 'commit', 'cancelBatch', 'rollback', 'deinitialize'];
  const source = `${hooks.map((hook) => `export function ${hook}(ctx) { ctx.log('${hook}'); }`).join('\n')}
    export function consume(row, ctx) {
      ctx.log(row.n);
      if (row.n === 2) ctx.hintEndBatch();
      if (row.n === 3) ctx.cancelBatch('no');
    }`;
  const run = await rowcall.run(counting(4, source, { script: { onCancelBatch: { continue: {} } } }));
  expect(logOf(run)).toBe(
    'initialize beginBatch 1 2 drain endBatch commit beginBatch 3 cancelBatch rollback deinitialize',
  );
  expect(run).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 2, rejected: 2 } });
});

test('output fields are the routed keys in row order, however the rows are partitioned', async () => {
  const source = `export function consume({ n }, ctx) {
    const row = n < 3 ? { n } : { late: [n], n };
    if (n !== 2) ctx.route(row);
    row.n = -n;
    if (n === 4) ctx.route(row);
    ctx.route({ n, unwanted: true }, 'picked');
  }`;
  for (const fixedCount of [1, 4]) {
    const picked = { file: 'picked.csv', fields: ['n as number', 'absent'] };
    const run = await rowcall.run(
      counting(4, source, { partition: { fixedCount }, output: { file: 'out.csv' }, routes: { picked } }),
    );
    expect(work.read('out.csv')).toBe('n,late\n1,\n3,[3]\n4,[4]\n-4,[4]\n');
    expect(work.read('picked.csv')).toBe('number,absent\n1,\n2,\n3,\n4,\n');
    expect(run.report.warnings).toEqual(['No row routed to "picked" had the field "absent".']);
  }
});

test.each([
  ['an inherited toJSON', 'ctx.route(Object.assign(Object.create(shown), { hidden: 1 }));'],
  ['a literal with a prototype', 'ctx.route({ __proto__: shown, hidden: 1 });'],
  ['a context with its own route', 'const c = Object.create(ctx); c.route = () => ctx.route({ a: 1 }); c.route({});'],
])('%s decides what is routed', async (_, body) => {
  const source = `const shown = { toJSON: () => ({ a: 1 }) }; export function consume(row, ctx) { ${body} }`;
  expect(await rowsOf(await rowcall.run(counting(1, source)))).toEqual([{ a: 1 }]);
});

test('a state that is keyed by constants or has gaps is the same after a step is repeated', async () => {
  const source = `const KINDS = [{ name: 'even' }, Object.freeze({ name: 'odd' })];
    export function beginBatch(ctx) { ctx.state = { counts: new Map(), marks: [] }; }
    export function consume({ n }, ctx) {
      const { counts, marks } = ctx.state;
      counts.set(KINDS[n % 2], (counts.get(KINDS[n % 2]) ?? 0) + 1);
      if (n % 4 === 0) marks[n] = true;
      if (n === 10) ctx.route({ counts: [...counts.values()], marks: Object.keys(marks) });
    }`;
  const run = await rowcall.run(counting(10, source, { script: { threadBuffer: 2 } }));
  expect(await rowsOf(run)).toEqual([{ counts: [5, 5], marks: ['4', '8'] }]);
});

test('steps get shorter for a script that routes far more than it is given', async () => {
  const source = `const text = 'x'.repeat(100_000);
    export function consume({ n }, ctx) { if (n > 150) ctx.route({ text }); }`;
  expect(await rowcall.run(counting(768, source))).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 768 } });
});

test('a row that routes more than a step can carry fails the run', async () => {
  const source = `export function consume(row, ctx) { ctx.route({ text: '\\0'.repeat(18e6) }); }`;
  const { result, message } = await rowcall.run(counting(1, source));
  expect([result, message]).toEqual(['FAILED', expect.stringContaining('routed more than 100 MB at once')]);
});

test('each batch file has a header, and those that an earlier run left go unless they were edited', async () => {
  const source = 'export function consume({ n }, ctx) { if (n > 1) ctx.route({ n }); ctx.hintEndBatch(); }';
  const output = { file: 'each-{batch}.csv' };
  expect((await rowcall.run(counting(4, source, { output }))).report.warnings).toEqual([]);
  work.write('each-3.csv', 'n\nmine\n');
  const { report } = await rowcall.run(counting(2, source, { output }));
  expect([1, 2, 3].map((batch) => work.read(`each-${batch}.csv`))).toEqual(['n\n', 'n\n2\n', 'n\nmine\n']);
  expect(work.has('each-4.csv')).toBe(false);
  const fromOwnFile = { ...counting(2, source, { output }), input: { file: 'each-2.csv' } };
  await expect(rowcall.run(fromOwnFile)).rejects.toThrow('it fits the input');
  expect(report.warnings).toEqual([expect.stringMatching(/did not write.*: \S*each-3\.csv\.$/)]);
});

test('a state that cannot be saved fails even a run of one row', async () => {
  const run = await rowcall.run(counting(1, 'class A {} export function consume(row, ctx) { ctx.state.a = new A(); }'));
  expect(run).toMatchObject({ result: 'FAILED', message: expect.stringContaining('"a" holds an instance of A') });
});

test('every kind of value crosses into the sandbox and back', async () => {
  const numbers = [0, 1, -1, 64, 2 ** 31 - 1, -(2 ** 31), 2 ** 31, 0.1];
  const texts = ['', 'a\0"\n', 'Köln', '€ 😀', 'x'.repeat(20_000), `${'x'.repeat(100)}€`];
  const values = [null, true, false, ...numbers, ...texts];
  const text = values.map((value) => `${JSON.stringify({ value })}\n`).join('');
  // Long strings that are joined stay in pieces inside the engine.
  const source = `export function consume(row, ctx) { ctx.route(row); }
    export function drain(ctx) { ctx.route({ value: 'a'.repeat(9000) + '€'.repeat(9000) }); }`;
  const rows = await rowsOf(await rowcall.run({ input: { text }, script: { source } }));
  expect(rows.map(({ value }) => value)).toEqual([...values, 'a'.repeat(9000) + '€'.repeat(9000)]);
});

test('a value is routed alike, whichever rows came before it', async () => {
  const source = `
    const VALUES = ['Köln "€"\\n', -1.5, NaN, false, null, undefined, new Date(0), 7n, [1], () => 1, 'last'];
    class Priced { n = 0; value = 'hidden'; toJSON() { return { n: 0, value: 'shown' }; } }
    export function consume({ n }, ctx) { ctx.route({ n, value: VALUES[n - 1] }); }
    export function drain(ctx) { ctx.route(new Priced()); ctx.route({ value: 'swapped', n: 0 }); }`;
  expect((await rowsOf(await rowcall.run(counting(11, source)))).map(({ value }) => value)).toEqual([
    'Köln "€"\n',
    -1.5,
    null,
    false,
    null,
    null,
    '1970-01-01T00:00:00.000Z',
    '7',
    [1],
    null,
    'last',
    'shown',
    'swapped',
  ]);
});

test('a column named by a number keeps its place', async () => {
  const script = { source: 'export const consume = (row, ctx) => ctx.route({ ...row, seen: true });' };
  await rowcall.run({
    input: { text: 'name,2025,note\nAda,1,x\n', headerLine: 1 },
    script,
    output: { file: 'years.csv' },
  });
  expect(work.read('years.csv')).toBe('name,2025,note,seen\nAda,1,x,true\n');
});

test('an exception rejects its row with the line of TypeScript, and drops what the row routed', async () => {
  work.write(
    'lib/checks.ts',
    'type N = number;\n\nexport function odd(n: N) {\n  if (n % 2 === 0) throw new Error(`${n} is even`);\n}',
  );
  const source =
    "import { odd } from './lib/checks';\nexport function consume(row, ctx) { ctx.route(row); odd(row.n); }";
  const run = await rowcall.run(counting(3, source, { maxFailures: 1 }));
  expect(await rowsOf(run)).toEqual([{ n: 1 }, { n: 3 }]);
  expect(await rejectsOf(run)).toEqual([
    { n: '2', _line: 3, _code: 'SCRIPT_ERROR', _error: 'Error: 2 is even (lib/checks.ts:4)' },
  ]);
});

test('after a failure beyond the budget and after a limit, the state has seen each row once', async () => {
  const source = `${SUM}
    export function consume({ n }, ctx) { ctx.state.sum += n; if (n % 40 === 0) ctx.reject('round'); }`;
  const options = { runIdentifier: 'budget' };
  const failed = await rowcall.run(counting(100, source, { routes, maxFailures: 1 }), options);
  expect(failed).toMatchObject({ result: 'FAILED', rows: { succeeded: 78, rejected: 1 } });
  expect(failed.message).toMatch(/^Line 81 failed with REJECTED: round\./);

  const job = counting(100, source, { routes, maxFailures: 2 });
  expect(await rowcall.run(job, { ...options, limit: 5 })).toMatchObject({
    result: 'STOPPED',
    rows: { succeeded: 82 },
  });
  expect(await rowsOf(await rowcall.run(job, options), 'totals')).toEqual([{ sum: 5050 }]);
});

test('a changed script starts over', async () => {
  const times = (factor) => counting(4, `export const consume = ({ n }, ctx) => ctx.route({ n: n * ${factor} });`);
  await rowcall.run(times(1), { runIdentifier: 'changed', limit: 2 });
  const run = await rowcall.run(times(10), { runIdentifier: 'changed' });
  expect((await rowsOf(run)).map(({ n }) => n)).toEqual([10, 20, 30, 40]);
});

describe('cancelling a batch', () => {
  const cancelling = (rows, settings, onCancelBatch) =>
    counting(
      300,
      `export function consume({ n }, ctx) {
        ctx.route({ n });
        if (n === 105) ctx.reject('early');
        if (${JSON.stringify(rows)}.includes(n)) ctx.cancelBatch('bad ' + n);
      }`,
      { partition: { fixedSize: 100 }, maxFailures: 1, ...settings, script: { threadBuffer: 10, onCancelBatch } },
    );

  test('takes back its committed rows, and leaves the failure budget alone', async () => {
    const run = await rowcall.run(cancelling([190], { output: { file: 'part-{batch}.csv' } }, { continue: {} }));
    expect(run).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 200, rejected: 100 } });
    expect(run.report.reasons).toEqual([
      { code: 'BATCH_CANCELLED', error: 'bad 190', firstLine: 102, firstFile: '', rows: 100 },
    ]);
    expect((await rowsOf(run)).slice(99, 101)).toEqual([{ n: 100 }, { n: 201 }]);
    expect([1, 2, 3].map((batch) => work.has(`part-${batch}.csv`))).toEqual([true, false, true]);
  });

  test('fails the run by default, and again when it is submitted again', async () => {
    for (const tries of [1, 2]) {
      const run = await rowcall.run(cancelling([290], { output: { file: 'never.csv' } }), {
        runIdentifier: 'cancelled',
      });
      expect(run).toMatchObject({
        tries,
        result: 'FAILED',
        message:
          'The script cancelled the batch of rows 201 to 300: bad 290. To go on past cancelled batches, set script.onCancelBatch.',
      });
    }
    expect(work.has('never.csv')).toBe(false);
  });

  test('fails it after so many in a row', async () => {
    expect((await rowcall.run(cancelling([1, 300], {}, { failAfter: 2 }))).result).toBe('COMPLETED');
    expect((await rowcall.run(cancelling([200, 201], {}, { failAfter: 2 }))).message).toContain('2 in a row');
  });
});

test('a redrive runs the batches with rejects again, whole, and keeps the others', async () => {
  const source = `${SUM}
    export function consume({ n }, ctx) { ctx.log(n); if (n === 4) return ctx.reject('four'); ctx.state.sum += n; }`;
  const first = await rowcall.run(counting(6, source, { routes, maxFailures: 1, partition: { fixedCount: 2 } }));
  const run = await rowcall.handle(first.id).redrive({ corrections: [{ n: 40, _line: 5 }] });
  expect(run).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 6, rejected: 0 } });
  expect(await rowsOf(run, 'totals')).toEqual([{ sum: 6 }, { sum: 51 }]);
  expect(logOf(run)).toBe('40 5 6');
});

test('a dry run shows what would be routed, and the log is capped', async () => {
  const source = 'export function consume(row, ctx) { ctx.log(row); ctx.route(row); }';
  const run = await rowcall.run(counting(1000, source, { output: { file: 'dry.csv' } }), { dryRun: true });
  expect(run.report.samples[0]).toMatchObject({ line: 2, request: '{"n":"1"}', reply: 'output {"n":1}' });
  expect(run.report.log.slice(199)).toEqual([
    { line: 201, row: 200, file: '', text: '{"n":200}' },
    { line: 0, row: 0, file: '', text: expect.stringContaining('first 200') },
  ]);
  expect(work.has('dry.csv')).toBe(false);
});

describe('the sandbox', () => {
  test('has nothing of the host in it', async () => {
    const source = `export function consume(_, ctx) {
      ctx.route({ found: ctx.hash.constructor('return [typeof process, typeof require, typeof fetch].join()')() });
    }`;
    expect(await rowsOf(await rowcall.run(counting(1, source)))).toEqual([{ found: 'undefined,undefined,undefined' }]);
  });

  test('imports nothing from outside the files folder', async () => {
    const source = "import '../elsewhere';\nexport function consume() {}";
    await expect(rowcall.run(counting(1, source))).rejects.toThrow("outside the server's --files folder");
  });

  test.each([
    [
      'a change to a constant through an alias',
      'const its = [SEEN]; its[0].add(1);',
      /Line 2 failed .* keep what changes in ctx\.state/,
    ],
    ['endless recursion', 'const down = () => down() + 1; down();', /Line 2 failed .* stack overflow/],
    ['an endless loop', 'try { for (;;); } catch {}', /did not finish consume within its timeout of 0.1 s.* line 2 of/],
    ['growing arrays', 'const all = []; for (;;) all.push(new Uint8Array(1 << 24));', /used up its 128 MB/],
    ['a state that cannot be saved', 'ctx.state.next = () => 1;', /"next" holds a function/],
  ])('fails the run for %s', async (name, body, message) => {
    const source = `const SEEN = new Set([0]);\nexport function consume({ n }, ctx) { ${body} }`;
    const timeout = name === 'an endless loop' ? { nanos: 1e8 } : undefined;
    const run = await rowcall.run(counting(300, source, { timeout }));
    expect(run).toMatchObject({ result: 'FAILED', message: expect.stringMatching(message) });
  });

  test('lets other runs pass a script that never returns, and cancels it without waiting', async () => {
    const stuck = await rowcall.start(
      counting(8, 'export function consume() { for (;;); }', {
        timeout: { seconds: 3600 },
        partition: { fixedCount: 4 },
      }),
    );
    expect((await rowcall.run({ input: { text: 'n\n1\n' } })).result).toBe('COMPLETED');
    expect((await rowcall.run(counting(1, 'export function consume() {}'))).result).toBe('COMPLETED');
    expect((await stuck.describe()).state).toBe('RUNNING');
    await stuck.cancel();
    expect((await stuck.result()).result).toBe('STOPPED');
  });
});
