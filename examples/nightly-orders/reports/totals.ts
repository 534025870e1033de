import type { Context, Row } from 'rowcall/script';

export function consume(row: Row, ctx: Context) {
  const country = String(row.country);
  ctx.state[country] = (ctx.state[country] ?? 0) + Number(row.amount);
}

export function drain(ctx: Context) {
  for (const [country, total] of Object.entries(ctx.state)) ctx.route({ country, total });
}
