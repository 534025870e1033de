import type { Context, Row } from 'rowcall/script';

export function consume(row: Row, ctx: Context) {
  const cents = Math.round(Number(row.amount) * 100);
  const domain = row.email.slice(row.email.indexOf('@') + 1);
  ctx.route({ ...row, cents, domain, tier: cents >= 50_000 ? 'gold' : cents >= 10_000 ? 'silver' : 'plain' });
}
