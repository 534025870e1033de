import type { Context, Row } from 'rowcall/script';

export function consume(row: Row, ctx: Context) {
  if (Number(row.amount) > Number(ctx.variables.Limit)) ctx.route(row, 'suspect');
  else ctx.route(row);
}
