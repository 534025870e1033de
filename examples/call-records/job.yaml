# Each switch sends a header, its calls, and a trailer that counts them. A batch whose count is wrong is cancelled.
name: rate-calls
input:
  file: calls.csv
  fields: [kind, a, b, c]
script:
  file: rate.ts
  recordTypeColumn: kind
  recordTypes:
    Header: { when: H, columns: [kind, switch] }
    Call:
      when: C
      columns: [kind, caller, start, seconds]
      fields: { start: DATE_TIME, seconds: INTEGER }
    Trailer: { when: T, columns: [kind, calls], fields: { calls: INTEGER } }
  onCancelBatch: { failAfter: 2 }
output: { file: 'rated-{batch}.csv', header: true }
rejects: { file: rejected.csv }
