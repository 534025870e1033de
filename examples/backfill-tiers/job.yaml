# Queries customers, asks a service for each one's tier, and writes that back. With `node ../scorer/server.js` running:
#
#   rowcall run seed.yaml
#   rowcall run job.yaml --limit 1
#   rowcall run job.yaml
#   rowcall rollback 2 --target shop.db
name: backfill-tiers
variables:
  address: { value: 'localhost:50051' }

input:
  database: shop.db
  query: SELECT id, amount, member FROM customers WHERE tier = 'unknown'

grpc: { address: '{address}', method: shop.v1.Scorer/Score }

output:
  database: shop.db
  table: customers
  action: UPDATE
  key: [id]
  fields: [tier] # of the reply
  unchanged: [amount] # a customer who has spent more since the query is rejected, and keeps the old tier
