import { startRowcall } from '../../../dist/services/cli/src/testing';
import { Workspace } from '../../support/workspace';
import { all, counting } from './scripting';

const work = new Workspace();
let rowcall;
beforeAll(async () => (rowcall = await startRowcall({ files: work.folder })));
afterAll(() => Promise.all([rowcall.close(), work.close()]));

describe('Row has the types of the cells', () => {
  const text = '{"score":2,"name":"a","bonus":1,"tags":["x"]}\n{"score":3,"name":"b","bonus":null,"tags":[]}\n';
  const routing = (value) => {
    const source = `import type { Row } from 'rowcall/script';
      export function consume(row: Row, ctx) { ctx.route({ value: ${value} }); }`;
    return rowcall.run({ input: { text }, script: { source } });
  };

  test('so that they need no conversion', async () => {
    const run = await routing("row.score === '' ? 0 : row.score * 2 + (row.bonus ?? 0) + row.tags.length");
    expect(await all(rowcall.handle(run.id).rows())).toEqual([{ value: 6 }, { value: 6 }]);
  });

  test.each([
    ['row.score.trim()', "'trim' does not exist on type 'number'"],
    ['row.bonus * 2', "'row.bonus' is possibly 'null'"],
    ['row.name === 1', 'have no overlap'],
  ])('so that %s is refused', (value, message) => expect(routing(value)).rejects.toThrow(message));
});

test('a script that never routes has no output to connect', async () => {
  const source = 'export function consume(row, ctx) { ctx.log(row.n); }';
  await expect(rowcall.run(counting(1, source, { output: { file: 'o.csv' } }))).rejects.toThrow('no output to connect');
  expect((await rowcall.run(counting(1, source))).result).toBe('COMPLETED');
});

test("the contract's example runs as it is written", async () => {
  const source = `import type { Context, Row } from 'rowcall/script';

export function consume(row: Row, ctx: Context) {
  ctx.state.total = (ctx.state.total ?? 0) + Number(row.amount);    // saved with every commit
  if (row.amount === '') return ctx.reject('no amount');
  ctx.route({ ...row, seen: true });                                // the main output
  if (Number(row.amount) > 1e4) ctx.route(row, 'suspect');          // a named route
}
export function drain(ctx: Context) { ctx.route({ total: ctx.state.total }, 'totals'); }`;
  const run = await rowcall.run({
    input: { text: 'id,amount\n1,2.5\n2,\n3,20000\n' },
    script: { source },
    output: { file: 'seen.csv' },
    routes: { suspect: { file: 'suspect.csv' }, totals: { file: 'totals.csv' } },
    rejects: { file: 'rejects.csv' },
    maxFailures: 1,
  });
  expect(run.result).toBe('COMPLETED');
  expect(['seen', 'suspect', 'totals', 'rejects'].map((name) => work.read(`${name}.csv`))).toEqual([
    'id,amount,seen\n1,2.5,true\n3,20000,true\n',
    'id,amount\n3,20000\n',
    'total\n20002.5\n',
    'id,amount,_line,_code,_error\n2,,3,REJECTED,no amount\n',
  ]);
});
