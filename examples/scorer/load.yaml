input: { file: customers.csv }
output: { database: shop.db, table: customers, key: [id] }
