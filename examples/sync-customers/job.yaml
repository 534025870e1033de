# Looks each customer up by email, and then updates them, through Stripe's own client.
# Run it with npm install stripe, and ROWCALL_SECRET_STRIPE=... rowcall run job.yaml
name: sync-customers
variables:
  api: { value: 'https://api.stripe.com' }

input: { file: customers.csv }
handler: { file: sync.ts }
concurrency: 4
rateLimit: 20 # calls in a second, of which each row makes two
maxFailures: 10

output: { file: synced.csv }
rejects: { file: rejects.csv }
