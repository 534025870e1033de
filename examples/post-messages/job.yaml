# Posts a form for each message. The service answers 200 to everything, and a reply with "ok": false is a rejected row.
# Run it with ROWCALL_SECRET_CHAT=... rowcall run job.yaml --var api=URL
name: post-messages
variables:
  api: { value: 'https://chat.example.com/api' }

input: { file: messages.csv }

http:
  method: POST
  url: '{api}/chat.postMessage'
  headers: { authorization: 'Bearer {secret:CHAT}' }
  encoding: FORM
  body: { channel: '{channel}', text: '{text}' }
reply:
  retryIf: 'reply.error === "ratelimited"'

output: { file: posted.csv, fields: [channel, ts] }
rejects: { file: rejected.csv }
maxFailures: 10
