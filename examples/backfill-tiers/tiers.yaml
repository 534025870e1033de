# Prints the tiers that the table has now.
name: show-tiers
input: { database: shop.db, query: 'SELECT id, tier FROM customers ORDER BY id' }
output: { file: '-' }
