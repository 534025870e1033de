name: classify-tickets
input: { file: tickets.csv }

http:
  url: 'http://localhost:8099/v1/chat/completions'
  headers: { authorization: 'Bearer {secret:LLM}' }
  body:
    model: small
    max_tokens: 20
    messages:
      - { role: system, content: 'Reply with a JSON object whose "category" is billing, bug or other.' }
      - { role: user, content: '{subject}: {text}' }
cost: { of: usage.total_tokens, max: 150 }
maxFailures: 10

output:
  file: classified.csv
  fields: [id, 'json(choices[0].message.content).category as category']
