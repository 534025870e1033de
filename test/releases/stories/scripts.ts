import { status } from '@grpc/grpc-js';
import { range } from '../../support/range';
import { customers, scoredCustomers, startTarget } from '../../support/target';

const ROWS = 10;
// The state remembers when its first row was seen, which shows whether it was restored or made again.
const TOTALS = `
  export function initialize(ctx) { ctx.state = { sums: new Map(), began: null }; }
  export function consume(row, ctx) {
    const parity = Number(row.id) % 2;
    ctx.state.began ??= new Date();
    ctx.state.sums.set(parity, (ctx.state.sums.get(parity) ?? 0) + Number(row.id));
    ctx.route(row);
  }
  export function drain({ state, route }) {
    route({ even: state.sums.get(0), odd: state.sums.get(1), began: state.began.getTime() }, 'totals');
  }`;

// The state refers to constants by their place. The second script was resumable in the release, and has module state now.
const KINDS = (kinds) => `
  enum Unused { A }
  function parityOf(row) { return Number(row.id) % 2; }
  const KINDS = ${kinds};
  export function consume(row, ctx) {
    const counts = (ctx.state.counts ??= new Map());
    counts.set(KINDS[parityOf(row)], (counts.get(KINDS[parityOf(row)]) ?? 0) + 1);
  }
  export function drain(ctx) { for (const [{ name }, count] of ctx.state.counts) ctx.route({ name, count }); }`;

export const stories = {
  async 'a stopped script goes on with its constants, plain or computed'({ work, rowcall }) {
    const scripts = {
      plain: KINDS("[{ name: 'even' }, { name: 'odd' }]"),
      computed: KINDS("['even', 'odd'].map((name) => ({ name }))"),
    };
    work.write('kinds.csv', customers(ROWS));
    for (const [name, source] of Object.entries(scripts)) {
      work.write(`${name}.json`, {
        name,
        input: { file: 'kinds.csv' },
        script: { source },
        output: { file: `${name}.csv` },
      });
      expect(await rowcall('run', `${name}.json`, '--limit', '4')).toMatchObject({ json: { result: 'STOPPED' } });
    }

    return async ({ rowcall }) => {
      for (const name of Object.keys(scripts)) {
        expect(await rowcall('run', `${name}.json`)).toMatchObject({ code: 0, json: { tries: 2 } });
        expect(work.read(`${name}.csv`)).toBe('name,count\nodd,5\neven,5\n');
      }
    };
  },

  async 'a stopped script goes on from its state'({ work, rowcall }) {
    work.write('totals.csv', customers(ROWS));
    work.write('totals.js', TOTALS);
    work.write('totals.json', {
      name: 'totals',
      input: { file: 'totals.csv' },
      script: { file: 'totals.js' },
      output: { file: 'totals-out.csv' },
      routes: { totals: { file: 'totals.jsonl' } },
    });
    const stopped = await rowcall('run', 'totals.json', '--limit', '4');
    expect(stopped).toMatchObject({ json: { result: 'STOPPED', rows: { succeeded: '4' } } });
    const stoppedAt = Date.now();

    return async ({ rowcall }) => {
      expect(await rowcall('run', 'totals.json')).toMatchObject({ code: 0, json: { id: stopped.json.id, tries: 2 } });

      const { began, ...sums } = JSON.parse(work.read('totals.jsonl'));
      expect(sums).toEqual({ even: 30, odd: 25 });
      expect(began).toBeLessThan(stoppedAt);
      expect(work.read('totals-out.csv')).toBe(customers(ROWS));
    };
  },

  async 'a failed workflow goes on in the node that failed'({ work, rowcall, keep }) {
    const before = ({ id }) => {
      if (id === 6) throw { code: status.INVALID_ARGUMENT, details: 'closed' };
    };
    const target = keep(await startTarget({ before }));
    work.write('flow.csv', customers(ROWS));
    work.write('flow.json', {
      name: 'flow',
      nodes: [
        { name: 'sum', job: { input: { file: 'flow.csv' }, script: { source: TOTALS }, routes: { totals: {} } } },
        { name: 'score', from: ['sum'], job: { grpc: target.grpc } },
        { name: 'scores', from: ['score'], job: { output: { file: 'flow-scores.csv' } } },
        { name: 'totals', from: ['sum.totals'], after: ['score'], job: { output: { file: 'flow-totals.jsonl' } } },
      ],
    });
    const failed = await rowcall('run', 'flow.json');
    expect(failed).toMatchObject({ json: { result: 'FAILED' } });
    const failedAt = Date.now();
    const { key } = target.calls.at(-1);

    return async ({ rowcall }) => {
      target.before = () => {};
      target.calls.length = 0;

      expect(await rowcall('run', 'flow.json')).toMatchObject({ code: 0, json: { id: failed.json.id } });

      expect(target.calls.map(({ id }) => id)).toEqual(range(6, ROWS));
      expect(target.calls[0].key).toBe(key);
      expect(work.read('flow-scores.csv')).toBe(scoredCustomers(ROWS));
      expect(JSON.parse(work.read('flow-totals.jsonl')).began).toBeLessThan(failedAt);
    };
  },
};
