# Scores every customer. Start the service with `node server.js`, then `rowcall run job.yaml`.
name: score-customers

variables:
  address: { value: 'localhost:50051' } # change it with --var address=HOST:PORT

input:
  file: customers.csv # each column fills the request field of the same name

grpc:
  address: '{address}'
  method: shop.v1.Scorer/Score # its schema comes from the server's reflection service

output:
  file: scored.csv # the input's columns, then the reply's fields

partition: { fixedCount: 4 } # four parts, side by side
concurrency: 8 # calls in flight in each part
