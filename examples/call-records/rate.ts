import type { Context, Records, Row } from 'rowcall/script';

const CENTS_PER_MINUTE = 9;

export function beginBatch(ctx: Context) {
  ctx.state.calls = 0;
}

export function consume(row: Row, ctx: Context) {
  if (row.kind === 'H') ctx.state.switch = row.switch;
  else if (row.kind === 'C') rate(row, ctx);
  else {
    ctx.state.expected = row.calls;
    ctx.hintEndBatch();
  }
}

// Here, and not on the trailer's row, so that a batch with no trailer is caught too.
export function endBatch(ctx: Context) {
  const { expected = 'no', calls } = ctx.state;
  if (expected !== calls) ctx.cancelBatch(`the trailer counts ${expected} calls, and the batch has ${calls}`);
}

function rate(call: Records['Call'], ctx: Context) {
  ctx.state.calls++;
  ctx.route({
    switch: ctx.state.switch,
    subscriber: ctx.hash(call.caller).slice(0, 8),
    day: ctx.formatDate(call.start, 'yyyy-MM-dd', 'Europe/Berlin'),
    cents: Math.ceil(call.seconds / 60) * CENTS_PER_MINUTE,
  });
}
