# Closes tickets with a GraphQL mutation. A reply with errors is a rejected row.
# Run it with rowcall run job.yaml --var api=URL, correct rejected.csv, and then rowcall redrive RUN rejected.csv
name: close-tickets
variables:
  api: { value: 'https://desk.example.com' }

input: { file: tickets.csv }

http:
  url: '{api}/graphql'
  graphql:
    query: 'mutation ($id: ID!, $note: String) { close(id: $id, note: $note) { state } }'
    variables: { id: '{ticket}', note: '{note}' }

output: { file: closed.csv, fields: [ticket, data.close.state as state] }
rejects: { file: rejected.csv }
maxFailures: 10
