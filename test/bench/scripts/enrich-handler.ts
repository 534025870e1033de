export default function (row: { amount: string; email: string }) {
  const cents = Math.round(Number(row.amount) * 100);
  const domain = row.email.slice(row.email.indexOf('@') + 1);
  return { cents, domain, tier: cents >= 50_000 ? 'gold' : cents >= 10_000 ? 'silver' : 'plain' };
}
