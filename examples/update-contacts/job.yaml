# Updates contacts from a spreadsheet. A blank cell is not sent, so the value that the service has stays.
# Run it with ROWCALL_SECRET_CLIENT=... rowcall run job.yaml --var api=URL --var tokenUrl=URL --var clientId=ID
name: update-contacts
variables:
  api: { value: 'https://crm.example.com' }
  tokenUrl: { value: 'https://login.example.com/token' }
  clientId: { value: rowcall }

input:
  file: contacts.csv
  types: { seats: INTEGER }

http:
  method: PATCH
  url: '{api}/contacts/{id}'
  body: { phone: '{phone}', title: '{title}', plan: { seats: '{seats}' } }
auth: # one token serves all calls, and is renewed as it expires
  oauth2: { tokenUrl: '{tokenUrl}', clientId: '{clientId}', clientSecret: '{secret:CLIENT}', scope: orders }

output: { file: updated.csv }
