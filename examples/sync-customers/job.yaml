name: sync-customers
variables:
  api: { value: 'http://localhost:8099' }

input: { file: customers.csv }
handler: { file: sync.ts }
concurrency: 4
rateLimit: 20 # calls in a second, of which each row makes two
maxFailures: 10

output: { file: synced.csv }
rejects: { file: rejects.csv }
