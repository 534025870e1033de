# Tidies a list of orders, drops repeats, and sets the large ones aside for review.
name: clean-orders
input:
  file: orders.csv
  types: { amount: REAL }
script: { file: clean.ts }
variables:
  reviewAbove: { type: REAL, value: '1000' }
output: { file: clean.csv }
routes:
  review: { file: review.csv }
  totals: { file: totals.csv }
rejects: { file: rejected.csv }
maxFailures: 5
