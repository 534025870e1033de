import { connect } from '#sdk';
import { onBothStores } from '../../support/stores';
import { until } from '../../support/until';
import { Workspace } from '../../support/workspace';
import { all, counting } from './scripting';

const ROWS = 4000;
const SOURCE = `
  export function initialize(ctx) { ctx.state = { sums: new Map(), began: new Date(0) }; }
  export function consume({ n }, ctx) {
    ctx.state.sums.set(n % 2, (ctx.state.sums.get(n % 2) ?? 0) + n);
    ctx.route({ n });
  }
  export function drain({ state, route }) {
    route({ even: state.sums.get(0), odd: state.sums.get(1), began: state.began.getTime() }, 'totals');
  }`;

onBothStores((newStore) => {
  test('a total is exact after kill -9', async () => {
    await using work = new Workspace();
    const store = await newStore();
    const first = await work.serve(store);
    await using before = connect(first.address);
    const started = await before.start(
      counting(ROWS, SOURCE, { routes: { totals: {} }, script: { threadBuffer: 20 } }),
    );
    const { rows } = await until('some rows are committed', async () => {
      const run = await started.describe();
      return run.rows.succeeded > 0 && run;
    });
    first.child.kill('SIGKILL');
    await first.ended;
    expect(rows.succeeded).toBeLessThan(ROWS);

    await using after = connect((await work.serve(store)).address);
    const handle = after.handle(started.id);
    expect(await handle.result()).toMatchObject({ result: 'COMPLETED', rows: { succeeded: ROWS } });
    expect(await all(handle.rows({ route: 'totals' }))).toEqual([{ even: 4_002_000, odd: 4_000_000, began: 0 }]);
    expect((await all(handle.rows())).map(({ n }) => n)).toEqual(Array.from({ length: ROWS }, (_, i) => i + 1));
  });
});
