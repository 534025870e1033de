name: backfill-tiers
input:
  database: shop.db
  query: SELECT id, amount, member FROM customers WHERE tier = 'unknown' ORDER BY id

grpc: { address: 'localhost:50051', method: shop.v1.Scorer/Score }

output:
  database: shop.db
  table: customers
  action: UPDATE
  key: [id]
  fields: [tier] # of the reply
  unchanged: [amount] # a customer who has spent more since the query is rejected, and keeps the old tier
