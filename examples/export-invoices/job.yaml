name: export-invoices
input: { file: accounts.csv }

http:
  url: 'http://localhost:8099/accounts/{id}/invoices'
reply:
  each: data # each item of this list is an output row
  next: { from: next_cursor, to: cursor } # the reply's field, and the query parameter that takes it
concurrency: 4 # accounts at once
maxFailures: 10

output:
  file: invoices.csv
  fields: [input.id as account, id as invoice, total]
