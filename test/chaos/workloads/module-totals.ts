import { BATCH_ROWS, PARTITION_ROWS, prepare as prepareTotals } from './running-totals';

/** The ids come from a counter that spans the batches, so they are wrong unless a partition is run from its start. */
const SOURCE = `
  let total = 0;
  const next = ((count) => () => ++count)(0);
  export function beginBatch() { total = 0; }
  export function consume({ id }, ctx) {
    ctx.route({ id: id - 1 - ((id - 1) % ${PARTITION_ROWS}) + next(), total: (total += id) });
    if (id % ${BATCH_ROWS} === 0) ctx.hintEndBatch();
    if (id === ctx.variables.refused) ctx.reject('refused');
    if (id === ctx.variables.cancelled) ctx.cancelBatch('cancelled');
  }
  export function drain(ctx) { ctx.route({ id: 'all', total }); }`;

/** Runs the workload of running totals with a script that has module state. */
export const prepare = (folder, trial) => prepareTotals(folder, trial, SOURCE);
