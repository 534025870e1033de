# Makes the table that job.yaml updates.
name: seed-customers
input:
  file: customers.csv
  types: { id: INTEGER, amount: REAL, member: LOGICAL }
output: { database: shop.db, table: customers, key: [id] }
