import type { Context, Row } from 'rowcall/script';
import { countryCode } from './countries';

interface State {
  seen: Set<string>;
  totals: Map<string, number>;
}

export function beginBatch(ctx: Context<State>) {
  ctx.state = { seen: new Set(), totals: new Map() };
}

export function consume(row: Row, ctx: Context<State>) {
  const { seen, totals } = ctx.state;
  const email = row.email.trim().toLowerCase();
  if (!email.includes('@')) return ctx.reject(`"${email}" is not an email address`);
  if (seen.has(row.order)) return ctx.log(`order ${row.order} is a repeat`);
  seen.add(row.order);

  const country = countryCode(row.country);
  totals.set(country, (totals.get(country) ?? 0) + row.amount);
  const order = { ...row, email, country };
  if (row.amount > ctx.variables.reviewAbove) ctx.route(order, 'review');
  else ctx.route(order);
}

export function drain(ctx: Context<State>) {
  for (const [country, total] of ctx.state.totals) ctx.route({ country, total }, 'totals');
}
