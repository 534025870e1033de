import type { Context, Row } from 'rowcall/script';

export function consume(row: Row, ctx: Context) {
  // A broken sensor reports -999.
  if (row.celsius > -100) ctx.route(row);
}
