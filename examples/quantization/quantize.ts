import type { Context, Row } from 'rowcall/script';

/** How often each tenth of a degree was seen. It grows with the range of the readings, not with their number. */
type State = { counts?: Map<number, number> };
/** The highest value of each bin but the last. */
type Model = { edges: number[] };

export function train(row: Row, ctx: Context<State>) {
  const counts = (ctx.state.counts ??= new Map());
  const tenths = Math.round(row.celsius * 10);
  counts.set(tenths, (counts.get(tenths) ?? 0) + 1);
}

export function endTraining(ctx: Context<State>): Model {
  const counts = [...(ctx.state.counts ?? [])].sort(([a], [b]) => a - b);
  const perBin = counts.reduce((sum, [, count]) => sum + count, 0) / ctx.variables.bins;
  const edges: number[] = [];
  let seen = 0;
  for (const [tenths, count] of counts.slice(0, -1)) {
    seen += count;
    if (seen >= perBin * (edges.length + 1)) edges.push(tenths / 10);
  }
  return { edges };
}

export function consume(row: Row, ctx: Context<State, Model>) {
  ctx.route({ ...row, bin: 1 + ctx.model.edges.filter((edge) => row.celsius > edge).length });
}
