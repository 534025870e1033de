import type { Context, JobContext } from 'rowcall/handler';
import Stripe from 'stripe';

let stripe: Stripe;

export function setup(ctx: JobContext) {
  const { protocol, hostname, port } = new URL(ctx.variables.api);
  stripe = new Stripe(ctx.secret('STRIPE'), {
    protocol: protocol === 'http:' ? 'http' : 'https',
    host: hostname,
    port: port || 443,
    maxNetworkRetries: 0, // rowcall retries, within the job's rate limit
  });
}

export default async function (row: { email: string; plan: string }, ctx: Context) {
  const found = await ctx.step('find', () => stripe.customers.list({ email: row.email, limit: 1 }));
  const customer = found.data[0] ?? ctx.reject('no customer has this email');

  const updated = await ctx.step('update', async () => {
    await ctx.permit();
    const { idempotencyKey } = ctx;
    return stripe.customers.update(customer.id, { metadata: { plan: row.plan } }, { idempotencyKey });
  });
  return { customer: updated.id };
}
