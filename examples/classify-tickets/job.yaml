# Has a language model sort tickets, and stops when it has used 100,000 tokens. Raise the limit to go on.
# Run it with ROWCALL_SECRET_LLM=... rowcall run job.yaml --var api=URL
name: classify-tickets
variables:
  api: { value: 'https://llm.example.com/v1' }

input: { file: tickets.csv }

http:
  method: POST
  url: '{api}/chat/completions'
  headers: { authorization: 'Bearer {secret:LLM}' }
  body:
    model: small
    max_tokens: 20
    messages:
      - { role: system, content: 'Reply with a JSON object whose "category" is billing, bug or other.' }
      - { role: user, content: '{subject}: {text}' }
cost: { of: usage.total_tokens, max: 100000 }

output:
  file: classified.csv
  fields: [id, 'json(choices[0].message.content).category as category']
rejects: { file: rejected.csv } # answers that are not JSON; a redrive asks again
maxFailures: 10
