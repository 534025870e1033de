name: update-contacts
input:
  file: contacts.csv # or contacts.xlsx
  types: { seats: INTEGER } # sent as a number; other cells are text

http:
  method: PATCH
  url: 'http://localhost:8099/contacts/{id}'
  body: { phone: '{phone}', title: '{title}', plan: { seats: '{seats}' } }
auth: # one token serves all calls, and is renewed as it expires
  oauth2: { tokenUrl: 'http://localhost:8099/token', clientId: rowcall, clientSecret: '{secret:CLIENT}' }

concurrency: 4
rateLimit: 10 # calls in a second
maxFailures: 10

output:
  file: updated.csv
  fields: [id, phone, title, plan.seats as seats] # as the service has them afterwards
rejects: { file: rejected.csv }
