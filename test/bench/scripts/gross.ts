import type { Context, Row } from 'rowcall/script';

export function consume(row: Row, ctx: Context) {
  ctx.route({ ...row, region: row.region.toUpperCase(), cents: Math.round(Number(row.amount) * 119) });
}
